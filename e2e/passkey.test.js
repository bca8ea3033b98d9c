import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { openPage, startBrowser } from './browser.js';
import { adminKey, executeQuery, registerUser, startFoyer } from './foyer.js';
import { readCodeBlock } from './manual.js';
import { withTimeout } from './wait.js';

const [foyer, browser] = await Promise.all([startFoyer(), startBrowser()]);
after(() => Promise.all([foyer.stop(), withTimeout(browser.close())]));
const foyerUrl = foyer.url.replace('127.0.0.1', 'localhost');

// The app is a login form on a port of its own, with the manual's code.
const script = readCodeBlock('sign-in.md', 'js passkeys.js', { 'http://localhost:8080': foyerUrl });
const app = createServer((_, response) => response.setHeader('Content-Type', 'text/html').end(`<!doctype html>
  <input autocomplete="username webauthn">
  <script type="module">${script}; Object.assign(window, { addPasskey, signIn });</script>`));
await once(app.listen(0, '127.0.0.1'), 'listening');
after(() => app.close());

// Opens the app with a virtual authenticator, and registers a passkey for a new user. The page is then signed out.
async function openAppWithPasskey(t, username) {
  const token = await registerUser(foyer, username);
  const { me } = await executeQuery(foyer, token, '{ me { id } }');
  await executeQuery(foyer, adminKey, 'mutation ($id: ID!) { updateAccount(id: $id, input: { emailVerified: true }) { __typename } }', me);

  const page = await openPage(t, browser, `http://localhost:${app.address().port}`);
  const devTools = await withTimeout(page.context().newCDPSession(page));
  const send = (method, parameters) => withTimeout(devTools.send(`WebAuthn.${method}`, parameters));
  await send('enable');
  const { authenticatorId } = await send('addVirtualAuthenticator', {
    options: { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
  });
  const evaluate = (pageFunction) => withTimeout(page.evaluate(pageFunction));

  await withTimeout(page.context().addCookies([{ name: 'foyer_session', value: token, url: foyerUrl }]));
  const { account } = await evaluate(() => window.addPasskey());
  assert.match(account.passkeys[0].name, /Chrome on /);
  await assert.rejects(evaluate(() => window.addPasskey()), /InvalidStateError/, 'excludeCredentials prevents a second passkey');
  await withTimeout(page.context().clearCookies());

  return {
    page,
    evaluate,
    configure: (method, parameters) => send(method, { authenticatorId, ...parameters }),
    async assertSignedIn({ account }) {
      assert.equal(account.username, username);
      const [cookie] = await withTimeout(page.context().cookies(foyerUrl));
      assert.equal((await executeQuery(foyer, cookie.value, '{ me { id } }')).me.id, me.id);
      await withTimeout(page.context().clearCookies());
    },
  };
}

test('a passkey signs in from a button, also after it is backed up', async (t) => {
  const { evaluate, configure, assertSignedIn } = await openAppWithPasskey(t, 'ann');
  await assertSignedIn(await evaluate(() => window.signIn('optional')));

  const { credentials: [{ credentialId }] } = await configure('getCredentials');
  await configure('setCredentialProperties', { credentialId, backupEligibility: true, backupState: true });
  await assertSignedIn(await evaluate(() => window.signIn('optional')));

  await configure('setResponseOverrideBits', { isBadUV: true });
  await assert.rejects(evaluate(() => window.signIn('optional')), /this passkey is not accepted/);
});

test('a conditional sign-in renews its options after their timeout', async (t) => {
  const { page, evaluate, configure, assertSignedIn } = await openAppWithPasskey(t, 'bob');
  // The user ignores the first options, whose timeout is shortened, and responds to the second.
  let optionsCount = 0;
  await page.route('**/graphql', async (route) => {
    if (!route.request().postData()?.includes('beginPasskeyLogin')) return route.continue();
    const isFirst = ++optionsCount === 1;
    await configure('setAutomaticPresenceSimulation', { enabled: !isFirst });
    if (!isFirst) return route.continue();
    const response = await route.fetch();
    return route.fulfill({ response, body: (await response.text()).replace(':300000', ':200') });
  });
  await assertSignedIn(await evaluate(() => window.signIn('conditional')));
  assert.equal(optionsCount, 2);
});

test('a button supersedes a pending conditional sign-in', async (t) => {
  const { page, evaluate, configure, assertSignedIn } = await openAppWithPasskey(t, 'cyd');
  await configure('setAutomaticPresenceSimulation', { enabled: false });
  await evaluate(() => new Promise((onPending) => {
    const get = navigator.credentials.get.bind(navigator.credentials);
    navigator.credentials.get = (options) => {
      onPending();
      return get(options);
    };
    window.conditional = window.signIn('conditional');
  }));
  // The user responds only after the button has aborted the conditional request.
  await page.route('**/graphql', async (route) => {
    await configure('setAutomaticPresenceSimulation', { enabled: true });
    return route.continue();
  });
  const [conditional, modal] = await evaluate(() => Promise.all([window.conditional, window.signIn('optional')]));
  assert.equal(conditional, null);
  await assertSignedIn(modal);
});
