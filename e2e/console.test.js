import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { openPageInContext, saveScreenshot, startBrowser } from './browser.js';
import { assertMarkupIsText, assertNoHorizontalScroll, clickAndLoad, markup, openConsole, phoneViewport, searchFor } from './console.js';
import { adminKey, executeQuery, geoDatabasePath, password, registerUser, runCommand, startFoyer } from './foyer.js';
import { waitForMailLink } from './mail.js';
import { waitUntilEqual, withTimeout } from './wait.js';

// The app: an allowed origin on the console's site, and the endpoint of webhooks.
const app = createServer((request, response) => response.writeHead(request.url.startsWith('/failing') ? 500 : 200, { 'Content-Type': 'text/html' }).end('<title>App</title>'));
await once(app.listen(0, '127.0.0.1'), 'listening');
const appURL = `http://127.0.0.1:${app.address().port}`;
const [foyer, browser] = await Promise.all([
  startFoyer(`--geo-db=${geoDatabasePath}`, '--trusted-proxies=127.0.0.1', '--rate-limit=account-failure=2/1h', `--allowed-origins=${appURL}`),
  startBrowser(),
]);
after(() => Promise.all([foyer.stop(), withTimeout(browser.close()), app.close()]));

const executeAsAdmin = (query, variables) => executeQuery(foyer, adminKey, query, variables);
const readAccount = async (token) => (await executeQuery(foyer, token, '{ me { id displayName roles } }')).me;
const readText = (page, selector = 'main') => page.locator(selector).innerText();
const readFirstColumn = (page) => page.locator('#results tbody strong').allInnerTexts();

// Logs in from a British address, and returns the payload.
async function logIn(username, attemptedPassword = password) {
  const response = await withTimeout(fetch(`${foyer.url}/graphql`, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'X-Forwarded-For': '81.2.69.142' },
    body: JSON.stringify({ query: 'mutation ($input: LoginInput!) { login(input: $input) { token errors { code } } }', variables: { input: { username, password: attemptedPassword } } }),
  }));
  return (await response.json()).data.login;
}

async function submitForm(page, valuesByLabel, buttonName) {
  for (const [label, value] of Object.entries(valuesByLabel)) await page.getByLabel(label, { exact: true }).fill(value);
  await clickAndLoad(page, buttonName);
}

async function confirmAction(page, name, confirmationName = name) {
  await clickAndLoad(page, name);
  await clickAndLoad(page, confirmationName);
}

test('the overview shows usage and health, works by keyboard, and ends all sessions', async (t) => {
  const token = await registerUser(foyer, 'online-user');
  await executeQuery(foyer, token, '{ me { id } complete(prefix: "absent") { text } }');
  await waitUntilEqual(async () => (await executeAsAdmin('{ admin { onlineCount } }')).admin.onlineCount, 1);
  const page = await openConsole(t, browser, foyer);
  const reloadFigures = () => page.reload().then(() => page.locator('.tiles dd, .chart strong').allInnerTexts());
  await waitUntilEqual(reloadFigures, ['1', '1', '1', 'Ready', '1', '1', '1', '100.0%']);
  assert.match(await readText(page, '#online'), /online-user/);

  for (const key of ['Tab', 'Enter', 'Tab']) await page.keyboard.press(key);
  assert.equal(await readText(page, ':focus'), '7 days');
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  await page.getByText('Daily values as a table').click();
  assert.equal(await page.getByRole('row').count(), 8);

  await confirmAction(page, 'End all sessions');
  await waitUntilEqual(() => readAccount(token), null);
  await clickAndLoad(page, 'Sign out');
  await page.goto(`${foyer.url}/admin/keys`);
  assert.match(await readText(page), /Sign in to the console/);
});

test('the account search updates while typing, and ignores a late response', async (t) => {
  const mutation = 'mutation ($input: CreateAccountInput!) { createAccount(input: $input) { account { id } } }';
  const createAccount = async (username, displayName) =>
    (await executeAsAdmin(mutation, { input: { username, displayName, email: `${username}@example.com`, sendInvitation: false } })).createAccount.account.id;
  const [firstID] = await Promise.all([createAccount('search-one'), createAccount('search-two', '测试')]);
  const page = await openConsole(t, browser, foyer, '/accounts');
  for (const [text, expected] of [['search', ['search-one', 'search-two']], ['ceshi', ['search-two']], [firstID, ['search-one']], ['absent', []]]) {
    await searchFor(page, text);
    assert.deepEqual(await readFirstColumn(page), expected);
  }
  assert.equal(await page.locator('#announcer').textContent(), 'No account matches');

  const delayedRoute = Promise.withResolvers();
  await page.route('**/accounts?q=search-one', delayedRoute.resolve);
  await page.getByRole('searchbox').fill('search-one');
  await withTimeout(delayedRoute.promise);
  const aborted = page.waitForEvent('requestfailed');
  await searchFor(page, 'search-two');
  await (await delayedRoute.promise).continue();
  assert.match((await aborted).url(), /q=search-one$/);
  assert.deepEqual(await readFirstColumn(page), ['search-two']);

  await page.context().clearCookies();
  await page.getByRole('searchbox').fill('search');
  await page.waitForURL(/sign-in/);
});

test("an account's page explains a lockout and performs each support action, without JavaScript", async (t) => {
  const { id } = await readAccount(await registerUser(foyer, 'locked-user'));
  for (let i = 0; i < 2; i++) await logIn('locked-user', 'an incorrect password');
  assert.deepEqual((await logIn('locked-user')).errors, [{ code: 'RATE_LIMITED' }]);
  const page = await openConsole(t, browser, foyer, `/accounts/view?id=${id}`, { javaScriptEnabled: false });
  assert.match(await readText(page, '#sign-in-status'), /cannot sign in\s+Too many incorrect passwords/);
  await saveScreenshot(page, 'console-lockout');
  await clickAndLoad(page, 'Unlock');
  assert.match(await readText(page, '#sign-in-status'), /can sign in/);
  const { token } = await logIn('locked-user');

  await clickAndLoad(page, 'Edit account and roles');
  await submitForm(page, { 'Display name': 'Edited', Roles: 'editor' }, 'Save');
  assert.deepEqual(await readAccount(token), { id, displayName: 'Edited', roles: ['editor'] });
  assert.match(await readText(page, '#sessions'), /United Kingdom\s+81\.2\.69\.142[^]*Password/);
  assert.match(await readText(page, '#events'), /account\.updated\s+admin_key/);

  await clickAndLoad(page, 'Send a password reset');
  await waitForMailLink(foyer, '/reset-password');
  await confirmAction(page, 'End sessions');
  assert.equal(await readAccount(token), null);
  await confirmAction(page, 'Disable account');
  assert.deepEqual((await logIn('locked-user')).errors, [{ code: 'ACCOUNT_DISABLED' }]);
  await clickAndLoad(page, 'Enable account');
  assert.deepEqual((await logIn('locked-user')).errors, []);
  await confirmAction(page, 'Delete account');
  assert.equal((await executeAsAdmin('query ($id: ID) { admin { account(id: $id) { id } } }', { id })).admin.account, null);
});

test("an account's page lists its factors as text, and resets them", async (t) => {
  const filePath = join(foyer.dataDirectory, 'factors.json');
  const oidcIdentities = [{ issuer: 'https://id.example.com', subject: '1', provider: 'corp', email: markup }];
  writeFileSync(filePath, JSON.stringify({ id: 'enrolled', username: 'enrolled', hash: '!', totpSecret: 'GEZDGNBVGY3TQOJQ', oidcIdentities }));
  runCommand(foyer, 'accounts', 'import', filePath);
  const page = await openConsole(t, browser, foyer, '/accounts/view?id=enrolled', { viewport: phoneViewport });
  assert.match(await readText(page, '#factors'), /TOTP[^]*Identity at corp/);
  await assertMarkupIsText(page);
  await assertNoHorizontalScroll(page);
  await saveScreenshot(page, 'console-factors');
  await confirmAction(page, 'Reset second factors');
  assert.doesNotMatch(await readText(page, '#factors'), /TOTP/);
});

test('an invited account is added to a team, given a role and removed', async (t) => {
  const page = await openConsole(t, browser, foyer, '/accounts/new');
  await submitForm(page, { Email: 'invalid', Username: 'invited-user' }, 'Create account');
  await page.locator('[name=email][aria-invalid]:focus').waitFor();
  await submitForm(page, { Email: 'invited@example.com' }, 'Create account');
  assert.match(await readText(page, '#sign-in-status'), /has no password/);
  await waitForMailLink(foyer, '/reset-password');

  await page.goto(`${foyer.url}/admin/teams/new`);
  await submitForm(page, { ID: 'design', Name: 'Design' }, 'Create team');
  await clickAndLoad(page, 'Add member');
  await submitForm(page, { Account: 'invited@example.com', Role: 'viewer' }, 'Add member');
  await clickAndLoad(page, 'Change role of invited-user');
  await submitForm(page, { Role: 'owner' }, 'Save');
  await searchFor(page, 'invi');
  assert.match(await readText(page, '#results'), /invited-user\s+owner/);
  await confirmAction(page, 'Remove invited-user', 'Remove member');
  assert.match(await readText(page, '#results'), /No members/);
});

test('a double click creates one API key and shows its secret; revoking it ends its session', async (t) => {
  const page = await openConsole(t, browser, foyer, '/keys/new');
  await page.getByLabel('Name').fill('auditor');
  await page.getByLabel('EVENTS_READ').check();
  await page.getByRole('button', { name: 'Create key' }).evaluate((button) => [button.click(), setTimeout(() => button.click())]);
  const auditorPage = await openConsole(t, browser, foyer, '/events', { key: await readText(page, '#secret') });
  assert.deepEqual((await executeAsAdmin('{ admin { apiKeys { name } } }')).admin.apiKeys, [{ name: 'auditor' }]);
  assert.match(await readText(auditorPage, 'tbody tr:first-child'), /api_key\.created.*admin_key/s);

  await clickAndLoad(page, 'Done');
  await confirmAction(page, 'Revoke auditor', 'Revoke key');
  await auditorPage.reload();
  assert.match(await readText(auditorPage), /Sign in to the console/);
});

test('the webhook list shows the state of deliveries', async (t) => {
  const page = await openConsole(t, browser, foyer, '/webhooks');
  for (const path of ['/healthy', '/failing']) {
    await clickAndLoad(page, 'New webhook');
    await submitForm(page, { URL: appURL + path }, 'Create webhook');
    assert.match(await readText(page, '#secret'), /^whsec_/);
    await clickAndLoad(page, 'Done');
  }
  await registerUser(foyer, 'webhook-user');
  await waitUntilEqual(() => page.reload().then(() => page.locator('tbody .badge').allInnerTexts()), ['Healthy', 'Failing']);
  await saveScreenshot(page, 'console-webhook-states');
  await confirmAction(page, `Delete ${appURL}/failing`, 'Delete webhook');
  assert.equal(await page.locator('tbody tr').count(), 1);
});

test('markup stays text, and no page scrolls horizontally at phone width', async (t) => {
  const token = await registerUser(foyer, 'markup-user');
  const { id } = await readAccount(token);
  const urlSuffix = `/${'x'.repeat(200)}`;
  const profile = { displayName: markup, avatarUrl: `https://x.invalid${urlSuffix}`, attributes: { [markup.slice(2)]: 'x'.repeat(200) } };
  const variables = { id, markup, teamId: markup, url: `${appURL}${urlSuffix}?${markup.replaceAll(' ', '/')}` };
  await executeQuery(foyer, token, 'mutation ($profile: UpdateProfileInput!) { updateProfile(input: $profile) { __typename } }', { profile });
  const created = await executeAsAdmin(`mutation ($id: ID!, $teamId: ID!, $markup: String!, $url: String!) {
    putTeam(input: { id: $teamId, name: $markup }) { __typename }
    putTeamMembers(teamId: $teamId, members: [{ accountId: $id, role: $markup }]) { __typename }
    recordOperation(input: { accountId: $id, documentId: $teamId, title: $markup, operation: $markup }) { __typename }
    createApiKey(input: { name: $markup, scopes: [METRICS_READ] }) { apiKey { id } }
    createWebhook(input: { url: $url }) { webhook { url } }
  }`, variables);

  const page = await openConsole(t, browser, foyer, `/accounts/view?id=${id}`, { viewport: phoneViewport, colorScheme: 'dark' });
  await saveScreenshot(page, 'console-markup');
  for (const [selector, expected] of [['#teams', markup], ['#history', markup], ['#profile', markup.slice(2)], ['#profile', profile.avatarUrl]]) {
    assert.ok((await readText(page, selector)).includes(expected), selector);
  }
  const teamQuery = `id=${encodeURIComponent(markup)}&account=${id}`;
  for (const path of [
    `/accounts/view?id=${id}`, '/accounts', '/teams', `/teams/view?${teamQuery}`, `/teams/members/role?${teamQuery}`, `/teams/delete?${teamQuery}`,
    '/keys', `/keys/revoke?id=${created.createApiKey.apiKey.id}`, `/events?q=${id}`,
  ]) {
    await page.goto(`${foyer.url}/admin${path}`);
    await assertMarkupIsText(page);
    await assertNoHorizontalScroll(page);
  }
  for (const [path, expected] of [['/', 'Overview'], ['/webhooks', created.createWebhook.webhook.url], [`/accounts/edit?id=${id}`, 'Edit account']]) {
    await page.goto(`${foyer.url}/admin${path}`);
    assert.ok((await readText(page)).includes(expected), path);
    assert.equal(await page.locator('#injected').count(), 0);
    await assertNoHorizontalScroll(page);
  }
  assert.equal(await page.getByLabel('Display name').inputValue(), markup);
  await page.goto(`${foyer.url}/admin/accounts`);
  await searchFor(page, 'markup-user');
  await assertMarkupIsText(page);
});

test('the app can neither use the session nor frame the console', async (t) => {
  const page = await openConsole(t, browser, foyer);
  const appPage = await openPageInContext(page.context(), appURL);
  const results = await withTimeout(appPage.evaluate(async (url) => {
    const request = { method: 'POST', credentials: 'include', headers: { 'Content-Type': 'application/json' }, body: '{"query": "{ admin { scopes } }"}' };
    const { errors } = await (await fetch(`${url}/graphql`, request)).json();
    const frame = Object.assign(document.createElement('iframe'), { src: `${url}/admin/` });
    await new Promise((resolve) => document.body.append(Object.assign(frame, { onload: resolve })));
    return [errors[0].extensions.code, await fetch(`${url}/admin/`, { credentials: 'include' }).catch((error) => error.name)];
  }, foyer.url));
  assert.deepEqual(results, ['FORBIDDEN', 'TypeError']);
  assert.equal(appPage.frames()[1].url(), 'chrome-error://chromewebdata/');
});
