// Search, mentions and keyboard focus.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { password } from './foyer.js';
import { waitUntilEqual } from './wait.js';
import { createTeam, createUser, openApp, recordHistory } from './web-app.js';
import {
  composeText, delayResponses, getButton, getField, getLink, getSearchBox, phoneViewport, waitForFocus, waitForOptions, waitForRows, waitForTexts, waitForValue,
} from './web-page.js';

async function openSearch(t, username) {
  const user = await createUser(username);
  await createTeam(user, { titles: ['graphql', 'graph paper', 'report', 'report card', '北京'] });
  const page = await openApp(t, user);
  return { page, searchBox: getSearchBox(page), titleField: getField(page, 'Title') };
}

test('search has highlights and recent picks, and supports the keyboard and IME composition', async (t) => {
  const { page, searchBox, titleField } = await openSearch(t, 'searcher');
  await createTeam(await createUser('stranger'), { titles: ['graph of secrets'] });
  await searchBox.pressSequentially('graph');
  await waitForOptions(page, ['graph paper', 'graphql']);
  await waitForTexts(page.locator('mark'), ['graph', 'graph']);
  await searchBox.press('ArrowUp');
  await waitForTexts(page.locator(`[id="${await searchBox.getAttribute('aria-activedescendant')}"] > span`), ['graphql']);
  await searchBox.press('Enter');
  await waitForValue(titleField, 'graphql');

  await searchBox.click();
  await waitForOptions(page, ['graphql']);
  await searchBox.fill('gra');
  await waitForTexts(page.getByRole('listbox').getByRole('option'), ['graphqlRecent · Acme', 'graph paperAcme']);

  await searchBox.clear();
  await composeText(page, "bei'jing");
  await waitForOptions(page, ['北京']);
  await searchBox.press('ArrowDown');
  assert.equal(await searchBox.getAttribute('aria-activedescendant'), null, 'ArrowDown must not select an option during IME composition');
  await page.keyboard.insertText('北京');
  await searchBox.press('Escape');
  assert.equal(await searchBox.getAttribute('aria-expanded'), 'false');
});

test('Enter before the response opens the match of the typed text', async (t) => {
  const { page, searchBox, titleField } = await openSearch(t, 'typist');
  for (const [prefix, expectedTitle] of [['report c', 'report card'], ['Report', 'report']]) {
    await searchBox.fill('graphq');
    await waitForOptions(page, ['graphql']);
    const suggestions = await delayResponses(page, ({ variables }) => variables?.prefix === prefix);
    await searchBox.fill(prefix);
    await searchBox.press('Enter');
    await suggestions.waitForRequest();
    await suggestions.release();
    await waitForValue(titleField, expectedTitle);
  }
  await waitForRows(page, 'Recent', ['report', 'report card']);
});

test('a mention works inside a text, with ＠, with spaces from an input method and with latency, and is in view on a phone', async (t) => {
  const [user, ...members] = await Promise.all([createUser('author'), createUser('ming', '小明'), createUser('alee', 'Ann Lee')]);
  const { teamId, documentIds } = await createTeam(user, { members, titles: ['Notes'] });
  // The height that an on-screen keyboard leaves.
  const page = await openApp(t, user, { route: { teamId, documentId: documentIds.Notes }, viewport: { ...phoneViewport, height: 380 } });
  const textField = getField(page, 'Text');

  await textField.fill('Ask  today');
  for (const _ of ' today') await textField.press('ArrowLeft');
  await textField.pressSequentially('@ann l');
  await waitForOptions(page, ['Ann Lee@alee']);
  await waitUntilEqual(async () => {
    const { y, height } = await page.getByRole('listbox').boundingBox();
    return y >= 0 && y + height <= 380;
  }, true);
  await page.getByRole('listbox').getByRole('option').click();
  await page.keyboard.type('again ');
  await waitForValue(textField, 'Ask @alee again today');

  for (const composition of ['xiao ming', 'xiao\u2006m']) {
    await textField.fill('谢谢＠');
    await waitForOptions(page, ['Ann Lee@alee', 'author@author', '小明@ming']);
    await composeText(page, composition);
    await waitForOptions(page, ['小明@ming']);
    await page.keyboard.insertText('小明');
    await textField.press('Enter');
    await waitForValue(textField, '谢谢@ming ');
  }

  const mentions = await delayResponses(page, ({ operationName }) => operationName === 'Mentions');
  await textField.fill('@ming thanks');
  await textField.press('Enter');
  await page.keyboard.insertText('mail me@al');
  await textField.press('Enter');
  await page.keyboard.insertText('@al');
  await textField.press('Enter');
  await mentions.waitForRequest();
  await mentions.release();
  await waitForValue(textField, '@ming thanks\nmail me@al\n@alee ');

  // Enter is a line break if no member matches, or if the user types before the response.
  for (const [typedAfterEnter, expected] of [['', '@zzz\n'], ['next', '@zzz\nnext']]) {
    await textField.fill('');
    const delayed = await delayResponses(page, ({ operationName }) => operationName === 'Mentions');
    await page.keyboard.insertText('@zzz');
    await textField.press('Enter');
    await page.keyboard.type(typedAfterEnter);
    await delayed.waitForRequest();
    await delayed.release();
    await waitForValue(textField, expected);
  }
});

test('the focus follows the task of a user who has only a keyboard', async (t) => {
  const user = await createUser('keyboardist');
  const documentIds = [...'abcdefghijkl'];
  await recordHistory(user, documentIds);
  const page = await openApp(t, null);
  async function typeInto(label, text, lastKey) {
    await waitForFocus(getField(page, label));
    await page.keyboard.type(text);
    await page.keyboard.press(lastKey);
  }
  await typeInto('Email or username', 'keyboardist', 'Tab');
  await typeInto('Password', password, 'Enter');
  await typeInto('Team name', 'Acme', 'Enter');
  await waitForRows(page, 'Recent', documentIds.slice(0, 10));
  await waitForFocus(page.getByRole('main'));

  await getButton(page, 'Show more').press('Enter');
  await waitForFocus(getButton(page, 'Remove k'));
  await getButton(page, 'Remove a').focus();
  await page.keyboard.down('Enter');
  await waitForFocus(getButton(page, 'Remove b'));
  await page.keyboard.down('Enter'); // An auto-repeat.
  await page.keyboard.up('Enter');
  await getButton(page, 'Remove l').press('Enter');
  await waitForFocus(getButton(page, 'Remove k'));
  await waitForRows(page, 'Recent', documentIds.slice(1, -1));

  await getField(page, 'New document’s title').focus();
  await typeInto('New document’s title', 'Notes', 'Enter');
  await typeInto('Text', 'Hello', 'Tab');
  await page.keyboard.press('Enter');
  await page.getByText('Saved', { exact: true }).waitFor();
  await waitForFocus(getButton(page, 'Save'));
  await getLink(page, 'All documents').press('Enter');
  await waitForFocus(page.getByRole('main'));
  await getButton(page, 'Sign out').press('Enter');
  await waitForFocus(getField(page, 'Email or username'));
});
