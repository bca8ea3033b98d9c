import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { saveScreenshot, startBrowser } from './browser.js';
import { assertMarkupIsText, assertNoHorizontalScroll, clickAndLoad, markup, openConsole, phoneViewport, searchFor } from './console.js';
import { adminKey, executeQuery, startFoyer } from './foyer.js';

const [foyer, browser] = await Promise.all([startFoyer(), startBrowser()]);
after(() => Promise.all([browser.close(), foyer.stop()]));

function putTerms(collection, terms, teamId) {
  const mutation = 'mutation ($collection: String!, $terms: [TermInput!]!, $teamId: ID) { putTerms(collection: $collection, terms: $terms, teamId: $teamId) { count } }';
  return executeQuery(foyer, adminKey, mutation, { collection, terms, teamId });
}

async function readCollection(name, selection) {
  return (await executeQuery(foyer, adminKey, `query ($name: String!) { admin { collection(name: $name) { ${selection} } } }`, { name })).admin.collection;
}

function searchAsUser(collection, prefix) {
  return executeQuery(foyer, adminKey, 'query ($collection: String!, $prefix: String!) { complete(collection: $collection, prefix: $prefix) { text } }', { collection, prefix });
}

function listFirstCells(page) {
  return page.locator('tbody td:first-child').allInnerTexts();
}

async function uploadFile(page, name, content) {
  await page.getByLabel('File', { exact: true }).setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
  await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Import' }).click()]);
}

await putTerms('default', [
  { text: 'New York', weight: 8804190, aliases: ['NYC', 'Big Apple'] },
  { text: '🗽 Old New York', weight: 12.5 },
  { text: 'Newark', weight: 311549 },
  { text: 'Mumbai', weight: 12442373, aliases: ['Bombay'] },
  { text: '北京', weight: 21893095 },
]);

test('live search shows why each term matched', async (t) => {
  const page = await openConsole(t, browser, foyer, '/completion');
  await clickAndLoad(page, 'default');
  await saveScreenshot(page, 'completion-terms');
  for (const [query, expectedRow, expectedHighlights] of [
    ['bomb', /^Mumbai\s+Matches an alias\s+Bombay\s+12,442,373/, []],
    ['beijing', /^北京\s+Matches the pinyin/, ['北京']],
    ['mumbia', /^Mumbai\s+Matches with one typo/, ['Mumbai']],
    ['new', /^New York\s+Starts the text/, ['New', 'New', 'New']],
  ]) {
    await searchFor(page, query);
    assert.match(await page.locator('tbody tr').first().innerText(), expectedRow);
    assert.deepEqual(await page.locator('mark').allInnerTexts(), expectedHighlights);
  }
  await saveScreenshot(page, 'completion-search');
});

test('a collection is created, filled, published and deleted', async (t) => {
  const page = await openConsole(t, browser, foyer, '/completion/new');
  await page.getByLabel('Name').fill('fruit');
  await clickAndLoad(page, 'Create collection');
  await page.getByText('No terms yet').waitFor();

  await clickAndLoad(page, 'Add term');
  await page.getByLabel('Text').fill('Apple');
  await page.getByLabel('Aliases').fill('Pomme\nApfel');
  await clickAndLoad(page, 'Add term');
  await clickAndLoad(page, 'Edit Apple');
  await page.getByLabel('Weight').fill('2.5');
  await saveScreenshot(page, 'completion-edit');
  await clickAndLoad(page, 'Save term');
  assert.deepEqual(await readCollection('fruit', 'term(id: "apple") { weight aliases }'), { term: { weight: 2.5, aliases: ['Pomme', 'Apfel'] } });
  await clickAndLoad(page, 'Remove Apple');
  await clickAndLoad(page, 'Remove term');

  await clickAndLoad(page, 'Settings');
  await page.getByLabel('Readable by').selectOption('PUBLIC');
  await page.getByLabel('Pick weight').fill('10');
  await saveScreenshot(page, 'completion-settings');
  await clickAndLoad(page, 'Save settings');
  assert.deepEqual(await readCollection('fruit', 'visibility pickWeight termCount'), { visibility: 'SIGNED_IN', pickWeight: 10, termCount: 0 });
  await clickAndLoad(page, 'Make public');
  assert.deepEqual(await readCollection('fruit', 'visibility'), { visibility: 'PUBLIC' });

  await clickAndLoad(page, 'Delete collection');
  await Promise.all([page.waitForURL('**/admin/completion'), page.getByRole('button', { name: 'Delete collection' }).dblclick()]);
  assert.equal(await page.getByRole('alert').count(), 0);
  assert.equal(await readCollection('fruit', 'name'), null);
});

test('a TEAM collection asks for a team', async (t) => {
  await putTerms('docs', [{ text: 'Roadmap' }], 'acme');
  await putTerms('docs', [{ text: 'Rota' }], 'other');
  const page = await openConsole(t, browser, foyer, '/completion/terms?collection=docs');
  await page.getByText('Choose a team').waitFor();
  await page.getByLabel('Team ID').fill('acme');
  await searchFor(page, 'ro');
  assert.deepEqual(await listFirstCells(page), ['Roadmap']);
  await saveScreenshot(page, 'completion-team');
  await clickAndLoad(page, 'Add term');
  await clickAndLoad(page, 'Add term');
  assert.deepEqual(await listFirstCells(page), ['ro', 'Roadmap']);
});

test('a miss becomes a term or an alias, or is cleared', async (t) => {
  for (const prefix of ['gotham ', 'gotham ', 'lisbon', 'qwxz']) await searchAsUser('default', prefix);
  const page = await openConsole(t, browser, foyer, '/completion/misses?collection=default', { colorScheme: 'dark' });
  await saveScreenshot(page, 'completion-misses');
  await clickAndLoad(page, 'Add as term: lisbon');
  await clickAndLoad(page, 'Add term');
  await clickAndLoad(page, 'Add as alias: gotham');
  await searchFor(page, 'new y');
  await saveScreenshot(page, 'completion-alias');
  await page.keyboard.press('Tab');
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  assert.deepEqual(await listFirstCells(page), ['qwxz']);
  assert.deepEqual(await readCollection('default', 'term(id: "new york") { aliases }'), { term: { aliases: ['NYC', 'Big Apple', 'gotham'] } });

  await clickAndLoad(page, 'Clear');
  await clickAndLoad(page, 'Clear misses');
  await page.getByText('No misses').waitFor();
});

test('an import lists errors by line, and can skip them', async (t) => {
  await putTerms('words', [{ text: 'stored' }]);
  const content = 'text,weight\nalpha,3\nbeta,many\ngamma,1\ndelta,-2\n';
  const page = await openConsole(t, browser, foyer, '/completion/import?collection=words');
  await uploadFile(page, 'words.csv', content);
  assert.deepEqual(await listFirstCells(page), ['3', '5']);
  assert.deepEqual(await readCollection('words', 'termCount'), { termCount: 1 });
  await saveScreenshot(page, 'completion-import');

  await page.getByLabel('Skip invalid rows').check();
  await uploadFile(page, 'words.csv', content);
  await saveScreenshot(page, 'completion-imported');
  await clickAndLoad(page, 'View the terms');
  assert.deepEqual(await listFirstCells(page), ['alpha', 'gamma', 'stored']);
});

test('markup stays text, at phone width', async (t) => {
  await putTerms('markup', [{ text: 'plain' }]);
  await searchAsUser('markup', markup);
  const page = await openConsole(t, browser, foyer, '/completion/misses?collection=markup', { viewport: phoneViewport });
  async function checkPage(screenshotName) {
    await assertMarkupIsText(page);
    await assertNoHorizontalScroll(page);
    await saveScreenshot(page, `completion-phone-${screenshotName}`);
  }
  await checkPage('misses');
  await clickAndLoad(page, `Add as alias: ${markup}`);
  await checkPage('alias');

  const payload = { html: `</textarea>${markup}` };
  await putTerms('markup', [{ id: markup, text: markup, payload }, { text: 'plain', aliases: [markup] }]);
  await page.goto(`${foyer.url}/admin/completion/terms?collection=markup`);
  await checkPage('terms');
  await searchFor(page, 'img');
  await checkPage('search');
  await clickAndLoad(page, `Edit ${markup}`);
  await checkPage('edit');
  assert.deepEqual(JSON.parse(await page.getByLabel('Payload').inputValue()), payload);
  await clickAndLoad(page, 'Save term');
  await clickAndLoad(page, `Remove ${markup}`);
  await checkPage('remove');

  await page.goto(`${foyer.url}/admin/completion/import?collection=markup`);
  const fileName = '<img id=injected src=x>.tsv';
  for (const shouldSkip of [false, true]) {
    await page.getByLabel('Skip invalid rows').setChecked(shouldSkip);
    await uploadFile(page, fileName, 'text\tweight\nvalid\t1\ninvalid\t<img id=injected>\n');
    assert.match(await page.locator('main').innerText(), /<img id=injected src=x>\.tsv.*<img id=injected>/s);
    assert.equal(await page.locator('#injected').count(), 0);
    await assertNoHorizontalScroll(page);
  }
  await saveScreenshot(page, 'completion-phone-import');
});
