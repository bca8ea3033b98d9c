// Builds and serves examples/web with Foyer and the example backend, and creates fixtures through their APIs.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { after } from 'node:test';
import { startBackend } from './backend.js';
import { openPage, startBrowser } from './browser.js';
import { adminKey, executeQuery, findFreePort, geoDatabasePath, password, repositoryRoot, startFoyer } from './foyer.js';
import { buildTimeoutMs, defaultTimeoutMs, waitUntilEqual, withTimeout } from './wait.js';

export const foyer = await startFoyer(`--listen=127.0.0.1:${await findFreePort()}`, `--geo-db=${geoDatabasePath}`, '--trusted-proxies=127.0.0.1');
export const strictFoyer = await startFoyer('--require-verified-email', '--rate-limit=account-failure=1/15m');
const [backend, browser, appPort] = await Promise.all([startBackend(foyer), startBrowser(), findFreePort()]);
export const appUrl = `http://localhost:${appPort}/`;
const foyerUrl = foyer.url.replace('127.0.0.1', 'localhost');

const spawnOptions = { cwd: join(repositoryRoot, 'examples/web'), env: { ...process.env, VITE_FOYER_URL: foyerUrl, BACKEND_URL: backend.url } };
execFileSync('npm', ['run', 'build'], { ...spawnOptions, timeout: buildTimeoutMs });
const vite = spawn('node_modules/.bin/vite', ['preview', `--port=${appPort}`], { ...spawnOptions, stdio: 'ignore' });
process.once('exit', () => vite.kill());
after(() => Promise.all([backend.stop(), foyer.stop(), strictFoyer.stop(), withTimeout(browser.close()), vite.kill()]));
await waitUntilEqual(async () => (await fetch(appUrl)).status, 200);

// Executes a mutation field, asserts that its payload has no errors, and returns the payload.
export async function executeMutation(token, field, selection = '') {
  const { result } = await executeQuery(foyer, token, `mutation { result: ${field} { ${selection} errors { code message } } }`);
  assert.deepEqual(result.errors, []);
  return result;
}

// Registers username with the verified email USERNAME@example.com.
export async function createUser(username, displayName = null) {
  const input = `username: "${username}", email: "${username}@example.com", password: "${password}", displayName: ${JSON.stringify(displayName)}`;
  const { token, account } = await executeMutation('', `register(input: { ${input} })`, 'token account { id }');
  await executeMutation(adminKey, `updateAccount(id: "${account.id}", input: { emailVerified: true })`);
  return { id: account.id, username, token };
}

// Returns user with the token of an additional session.
export async function createSession(user) {
  const { token } = await executeMutation('', `login(input: { username: "${user.username}", password: "${password}" })`, 'token');
  return { ...user, token };
}

export async function callBackend(user, method, teamPath, body) {
  const { accessToken } = await executeMutation(user.token, 'createAccessToken', 'accessToken');
  const response = await fetch(`${backend.url}/api/teams/${teamPath}`, {
    method,
    headers: { Authorization: `Bearer ${accessToken}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(defaultTimeoutMs),
  });
  assert.ok(response.ok, `${method} ${teamPath}: ${response.status} ${await response.text()}`);
}

// Creates a team with one empty document per title. Returns its ID, and the documents' IDs by title.
export async function createTeam(owner, { name = 'Acme', members = [], titles = [] } = {}) {
  const teamId = randomUUID();
  const documentIds = Object.fromEntries(titles.map((title) => [title, randomUUID()]));
  await callBackend(owner, 'PUT', teamId, { name });
  for (const { id } of members) await callBackend(owner, 'PUT', `${teamId}/members/${id}`);
  for (const title of titles) await callBackend(owner, 'PUT', `${teamId}/documents/${documentIds[title]}`, { title, text: '' });
  return { teamId, documentIds };
}

// Records documentIds, so that the first is the newest entry of user's history.
export function recordHistory(user, documentIds) {
  const inputs = documentIds.toReversed().map((id) => `{ accountId: "${user.id}", documentId: "${id}", operation: "view" }`);
  return executeMutation(adminKey, `recordOperations(inputs: [${inputs}])`);
}

// Drops the timers of the app's POLL_INTERVAL_MS, so that a poll cannot hide a missing update.
function disablePolling() {
  const { setTimeout } = window;
  window.setTimeout = (handler, delayMs, ...args) => (delayMs === 10_000 ? 0 : setTimeout(handler, delayMs, ...args));
}

// Opens the app at route, as user or signed out. prepare(page) runs before the app loads.
// Polling is off unless hasClock is set, which installs Playwright's clock.
export async function openApp(t, user, { route = {}, prepare, hasClock, ...contextOptions } = {}) {
  const page = await openPage(t, browser, 'about:blank', { locale: 'en-US', ...contextOptions });
  page.on('dialog', (dialog) => dialog.accept());
  if (user) await withTimeout(page.context().addCookies([{ name: 'foyer_session', value: user.token, url: foyerUrl }]));
  await withTimeout(hasClock ? page.clock.install() : page.addInitScript(disablePolling));
  await withTimeout(prepare?.(page));
  await page.goto(`${appUrl}#${new URLSearchParams(route)}`);
  return page;
}
