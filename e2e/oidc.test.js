// Runs the manual's browser flow against oidc-provider. The providers are on 127.0.0.1, and Foyer and the app
// are on localhost, so that Chromium applies SameSite to each return from a provider.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import Provider from 'oidc-provider';
import { openPage, startBrowser } from './browser.js';
import { executeQuery, findFreePort, startFoyer } from './foyer.js';
import { readCodeBlock } from './manual.js';
import { withTimeout } from './wait.js';

// The providers bind their ports first, so that neither can receive the one that is reserved for Foyer.
const providerServers = { alpha: await startServer(), beta: await startServer() };
const foyerPort = await findFreePort();
const foyerUrl = `http://localhost:${foyerPort}`;
const client = { clientId: 'foyer', clientSecret: 'a secret/with+symbols' };

async function startServer(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return server;
}

// Replaces the provider's own pages, which load web fonts. The submitted login becomes the subject.
async function serveInteraction(provider, request, response) {
  if (request.method === 'GET') {
    return response.setHeader('Content-Type', 'text/html').end(`<!doctype html>
      <form method="post"><input name="login"><button>Continue</button><button name="cancel">Cancel</button></form>`);
  }
  const form = new URLSearchParams(await text(request));
  if (form.has('cancel')) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = form.get('login');
  const grant = new provider.Grant({ accountId, clientId: client.clientId });
  grant.addOIDCScope('openid email profile');
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

// Returns the provider's entry in the providers file. The provider returns the email only from its UserInfo endpoint.
function startProvider(name, responseMode) {
  const server = providerServers[name];
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: client.clientId, client_secret: client.clientSecret, redirect_uris: [`${foyerUrl}/auth/providers/${name}/callback`] }],
    claims: { email: ['email', 'email_verified'], profile: ['name'] },
    cookies: { names: { session: `${name}_session` } }, // Cookies do not depend on the port.
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, email: `${accountId}@${name}.test`, email_verified: true }) }),
    renderError: (context, details) => { context.body = details; },
  });
  provider.use(async (context, next) => {
    await next();
    if (context.oidc?.route === 'discovery') context.body.response_modes_supported = [responseMode];
  });
  const serveProvider = provider.callback();
  server.on('request', (request, response) =>
    request.url.startsWith('/interaction/') ? serveInteraction(provider, request, response) : serveProvider(request, response));
  return { name, issuer, ...client };
}

const configDirectory = mkdtempSync(join(tmpdir(), 'foyer-providers-'));
const providersPath = join(configDirectory, 'providers.json');
writeFileSync(providersPath, JSON.stringify([startProvider('alpha', 'query'), startProvider('beta', 'form_post')]));
const [foyer, browser] = await Promise.all([
  startFoyer(`--listen=127.0.0.1:${foyerPort}`, `--public-url=${foyerUrl}`, `--oidc-providers=${providersPath}`),
  startBrowser(),
]);
after(async () => {
  await Promise.all([foyer.stop(), withTimeout(browser.close())]);
  rmSync(configDirectory, { recursive: true });
});

const script = readCodeBlock('sign-in.md', 'js passkeys.js', { 'http://localhost:8080': foyerUrl }) + readCodeBlock('sign-in.md', 'js providers.js', {});
const app = await startServer((_, response) => response.setHeader('Content-Type', 'text/html').end(`<!doctype html>
  <button onclick="startSignIn('alpha')">Sign in with alpha</button>
  <button onclick="startSignIn('beta')">Sign in with beta</button>
  <button onclick="startSignIn('beta', true)">Link beta</button>
  <script type="module">${script}
    window.startSignIn = startSignIn;
    const result = await finishSignIn().catch((error) => ({ error: error.message }));
    document.body.appendChild(document.createElement('output')).textContent = JSON.stringify(result);
  </script>`));
const appUrl = `http://localhost:${app.address().port}/account`;

// Opens the app in a new browser context, which must request only loopback URLs.
async function openApp(t) {
  const page = await openPage(t, browser, appUrl);
  const requests = [];
  page.on('request', (request) => requests.push(request));
  t.after(() => assert.deepEqual(requests.map((request) => request.url()).filter((url) => !/^http:\/\/(localhost|127\.0\.0\.1):/.test(url)), []));
  return {
    requests,
    listCookies: () => withTimeout(page.context().cookies(foyerUrl)),
    // Returns the result of finishSignIn.
    async runFlow(appButton, login, providerButton = 'Continue') {
      await page.locator('output').waitFor();
      await page.getByRole('button', { name: appButton }).click();
      await page.locator('[name=login]').fill(login);
      await page.getByRole('button', { name: providerButton }).click();
      return JSON.parse(await page.locator('output').textContent());
    },
  };
}

test('a user signs up with one provider, links another by form_post, and signs in with that', async (t) => {
  const { runFlow, listCookies, requests } = await openApp(t);
  assert.deepEqual((await runFlow('Sign in with alpha', 'ann')).account, { email: 'ann@alpha.test', identities: [{ provider: 'alpha' }] });
  const cookies = await listCookies();
  assert.deepEqual(cookies.map(({ name }) => name), ['foyer_session']);
  const token = cookies[0].value;
  assert.deepEqual((await executeQuery(foyer, token, '{ me { emailVerified sessions { methods } } }')).me, { emailVerified: true, sessions: [{ methods: ['PROVIDER'] }] });

  const linkedAccount = { email: 'ann@alpha.test', identities: [{ provider: 'alpha' }, { provider: 'beta' }] };
  assert.deepEqual((await runFlow('Link beta', 'ann-at-work')).account, linkedAccount);
  assert.deepEqual(await listCookies(), cookies);
  const callbackRequests = requests.filter((request) => request.url().startsWith(`${foyerUrl}/auth/providers/beta/callback`));
  assert.deepEqual(callbackRequests.map((request) => request.method()), ['POST', 'GET']);
  assert.ok(requests.every((request) => !request.url().includes(token)));

  const otherDevice = await openApp(t);
  assert.deepEqual((await otherDevice.runFlow('Sign in with beta', 'ann-at-work')).account, linkedAccount);
});

test('a user who cancels at the provider returns to the app signed out', async (t) => {
  const { runFlow, listCookies } = await openApp(t);
  assert.deepEqual(await runFlow('Sign in with alpha', '', 'Cancel'), { error: 'access_denied' });
  assert.deepEqual(await listCookies(), []);
});
