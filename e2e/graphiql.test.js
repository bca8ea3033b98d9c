import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { parse } from 'graphql';
import { openPage, openPageInContext, saveScreenshot, startBrowser } from './browser.js';
import { adminKey, findFreePort, geoDatabasePath, password, repositoryRoot, startFoyer } from './foyer.js';
import { waitForMailLink } from './mail.js';
import { waitUntilEqual, withTimeout } from './wait.js';

const foyer = await startFoyer(`--listen=127.0.0.1:${await findFreePort()}`, '--terms=examples/terms.tsv', `--geo-db=${geoDatabasePath}`);
const browser = await startBrowser();
after(() => Promise.all([foyer.stop(), withTimeout(browser.close())]));

const tourDirectory = join(repositoryRoot, 'internal/web/graphiql/tour');
const operationsByTab = readdirSync(tourDirectory)
  .map((name) => parse(readFileSync(join(tourDirectory, name), 'utf8')).definitions.filter(({ operation }) => operation));
const tabTitles = ['1. Start', '2. History', '3. Completion', '4. Friends', '5. Subscriptions', '6. Account', '7. Sign-in', '8. Admin', '9. Teams'];

const queryEditor = '.graphiql-query-editor .CodeMirror';
const variableEditor = '.graphiql-editor-tool .CodeMirror >> nth=0';
const headerEditor = '.graphiql-editor-tool .CodeMirror >> nth=-1';
const resultViewer = '.result-window .CodeMirror';

const readEditor = (page, selector) => withTimeout(page.locator(selector).first().evaluate(({ CodeMirror }) => CodeMirror.getValue()));
const writeEditor = (page, selector, text) =>
  withTimeout(page.locator(selector).first().evaluate(({ CodeMirror }, value) => CodeMirror.setValue(value), text));
const readVariables = async (page) => JSON.parse((await readEditor(page, variableEditor)) || '{}');
const readResult = async (page) => JSON.parse(await readEditor(page, resultViewer));

// Clicking the active tab would discard an edit that GraphiQL has not stored yet.
async function openTab(page, tabIndex) {
  const tab = page.getByRole('tab').nth(tabIndex);
  if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
}

async function startOperation(page, tabIndex, operationName) {
  await openTab(page, tabIndex);
  // GraphiQL parses an edit after a delay. Until then, the button has no menu and runs the document directly.
  await page.locator('.graphiql-execute-button[aria-haspopup=menu]').click();
  await page.getByRole('menuitem', { name: operationName, exact: true }).click();
}

// Runs a query or mutation, waits until the page displays the response body, and returns it.
async function executeOperation(page, tabIndex, operationName) {
  await openTab(page, tabIndex);
  const variables = await readVariables(page);
  const [response] = await Promise.all([
    page.waitForResponse((response) => response.request().postDataJSON()?.operationName === operationName),
    startOperation(page, tabIndex, operationName),
  ]);
  const body = await withTimeout(response.json());
  await waitUntilEqual(() => readResult(page), body);
  assert.deepEqual(response.request().postDataJSON().variables ?? {}, variables, `${operationName} sent variables that are not in the Variables pane`);
  return body;
}

// Runs a query or mutation, asserts that it has no top-level or payload errors, and returns its data.
async function mustExecuteOperation(page, tabIndex, operationName) {
  const body = await executeOperation(page, tabIndex, operationName);
  assert.doesNotMatch(JSON.stringify(body), /"errors":\[\{/, operationName);
  return body.data;
}

// Starts a subscription, runs a mutation in a second page, and returns the event that page displays.
async function triggerSubscription(page, tabIndex, subscriptionName, mutationName) {
  await Promise.all([
    page.waitForEvent('websocket').then((socket) => socket.waitForEvent('framesent', ({ payload }) => payload.includes(subscriptionName))),
    startOperation(page, tabIndex, subscriptionName),
  ]);
  const secondPage = await openPageInContext(page.context(), foyer.url);
  await mustExecuteOperation(secondPage, tabIndex, mutationName);
  await withTimeout(secondPage.close());
  await waitUntilEqual(async () => Object.keys((await readResult(page)).data)[0].endsWith('Changed'), true);
  const { data } = await readResult(page);
  await page.locator('.graphiql-execute-button').click(); // stops the subscription
  return data;
}

async function followMailLink(page, path, newPassword) {
  const formPage = await openPageInContext(page.context(), await waitForMailLink(foyer, path));
  if (newPassword) await formPage.getByLabel('New password').fill(newPassword);
  const [response] = await Promise.all([
    formPage.waitForResponse((response) => response.request().method() === 'POST'),
    formPage.getByRole('button').click(),
  ]);
  assert.equal(response.status(), 200);
  // Chromium can drop a close request that arrives while a navigation commits, and close() then never
  // resolves. Only the form has a button, so this waits until the navigation has committed.
  await formPage.getByRole('button').waitFor({ state: 'detached' });
  await withTimeout(formPage.close());
}

async function enterAdminKey(page, tabIndex) {
  await openTab(page, tabIndex);
  await page.getByRole('button', { name: 'Headers' }).click();
  await waitUntilEqual(async () => (await readEditor(page, headerEditor)).includes('ADMIN_KEY'), true);
  await writeEditor(page, headerEditor, (await readEditor(page, headerEditor)).replace('ADMIN_KEY', adminKey));
}

// Runs every operation in order. If isRepeat is true, the accounts already exist.
async function runTour(page, { isRepeat }) {
  const results = {};
  for (const [tabIndex, operations] of operationsByTab.entries()) {
    if (tabTitles[tabIndex] === '8. Admin') await enterAdminKey(page, tabIndex);
    for (const [i, { name: { value: name }, operation }] of operations.entries()) {
      if (operation === 'subscription') {
        results[name] = await triggerSubscription(page, tabIndex, name, operations[i + 1].name.value);
      } else if (isRepeat && name.startsWith('Register')) {
        const { errors } = (await executeOperation(page, tabIndex, name)).data.register;
        assert.match(errors.map(({ code }) => code).join(), /^((USERNAME|EMAIL)_TAKEN,?)+$/, name);
      } else if (operations[i - 1]?.operation !== 'subscription') {
        results[name] = await mustExecuteOperation(page, tabIndex, name);
      }
      if (name === 'RequestPasswordReset') await followMailLink(page, '/reset-password', `another long passphrase ${isRepeat}`);
      if (name === 'RequestEmailVerification' && !isRepeat) await followMailLink(page, '/verify-email');
      if (name === 'PrivateSearch') await saveScreenshot(page, 'graphiql-teams');
      if (name === 'AcceptFriendRequest') await saveScreenshot(page, 'graphiql-friends');
    }
    if (tabIndex === 0) await saveScreenshot(page, 'graphiql');
  }

  assert.equal(results.History.me.history.nodes[0].title, 'Release plan');
  assert.equal(results.Complete.complete[0].text, 'redis');
  for (const [alias, suggestions] of Object.entries(results.Suggestions)) assert.notDeepEqual(suggestions, [], alias);
  assert.equal(results.Friends.me.friends.nodes[0].username, 'bo');
  assert.equal(results.HistoryChanged.historyChanged.entry.title, 'Meeting notes');
  assert.deepEqual(results.PresenceChanged.presenceChanged, { username: 'bo', online: true });
  assert.equal(results.FindNewTerms.alias[0].text, 'Zanzibar');
  assert.match(results.BeginEnrollment.beginTotpEnrollment.uri, /^otpauth:/);
  assert.equal(JSON.parse(results.BeginEnrollment.beginPasskeyRegistration.optionsJson).rp.id, 'localhost');
  assert.match(results.CreateAccessToken.createAccessToken.accessToken, /^eyJ/);
  assert.ok(results.Events.admin.events.nodes.some(({ type }) => type === 'webhook.created'));
  assert.equal(results.Teams.me.teams[0].role, 'owner');
  assert.deepEqual(results.PrivateSearch, {
    complete: [{ text: 'Roadmap', teamId: 'acme', recent: true }],
    me: { recentPicks: [{ text: 'Roadmap' }] },
  });
  assert.deepEqual(await withTimeout(page.getByRole('tab').allInnerTexts()), tabTitles);
}

const viewport = { width: 1400, height: 800 };

test('the tour runs twice, across a password reset and a server restart', async (t) => {
  const page = await openPage(t, browser, foyer.url, { viewport });
  await runTour(page, { isRepeat: false });
  await foyer.restart();
  await page.reload();
  await runTour(page, { isRepeat: true });
});

test("a user-written operation receives no variable from an earlier result", async (t) => {
  const page = await openPage(t, browser, foyer.url, { viewport });
  const tabIndex = operationsByTab.length;
  await page.getByRole('button', { name: 'New tab' }).click();
  await writeEditor(page, queryEditor, `
    mutation SignUp { register(input: { username: "dee", email: "dee@example.com", password: "${password}", useCookie: true }) { errors { code } } }
    mutation Record { recordOperation(input: { documentId: "recorded", operation: "edit" }) { entry { documentId } } }
    mutation Remove($documentId: ID!) { removeHistoryEntry(documentId: $documentId) { errors { code } } }
    query Count { me { history { totalCount } } }`);
  await mustExecuteOperation(page, tabIndex, 'SignUp');
  await mustExecuteOperation(page, tabIndex, 'Record');
  await writeEditor(page, variableEditor, '{ "documentID": "other" }');
  assert.match(JSON.stringify((await executeOperation(page, tabIndex, 'Remove')).errors), /documentId/);
  assert.equal((await mustExecuteOperation(page, tabIndex, 'Count')).me.history.totalCount, 1);
});

test('the tour fills no variable that a user-written operation declares', async (t) => {
  const page = await openPage(t, browser, foyer.url, { viewport });
  const tabIndex = tabTitles.indexOf('3. Completion');
  await openTab(page, tabIndex);
  const source = await readEditor(page, queryEditor);
  await writeEditor(page, queryEditor, `${source} mutation RemoveTerm($termId: ID!) { removeTerms(ids: [$termId]) { count } }`);
  await mustExecuteOperation(page, tabIndex, 'Popular');
  assert.deepEqual(await readVariables(page), {});

  await writeEditor(page, queryEditor, source.replace('"york"', '"new"'));
  const [{ termId }] = (await mustExecuteOperation(page, tabIndex, 'Popular')).popular;
  assert.deepEqual(await readVariables(page), { termId });
  await page.locator(variableEditor).getByText(termId).waitFor();
});

test('/graphiql redirects to the page', async (t) => {
  for (const path of ['/graphiql', '/graphiql/']) {
    const page = await openPage(t, browser, foyer.url + path);
    assert.equal(page.url(), `${foyer.url}/`);
    await page.getByRole('tab', { name: tabTitles[0] }).waitFor();
  }
});

test('the page displays an error when a library fails to load', async (t) => {
  const page = await openPage(t, browser, 'about:blank');
  await withTimeout(page.route('**/graphiql@*/**', (route) => route.fulfill({ contentType: 'text/javascript', body: 'tampered' })));
  await page.goto(foyer.url);
  await page.getByRole('heading', { name: 'GraphiQL could not be loaded' }).waitFor();
  assert.match(await page.textContent('main'), /fails its integrity check/);
});
