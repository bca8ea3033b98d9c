// Blocked WebSockets, outages, requests that hang, and reconnection.
import { test } from 'node:test';
import { waitUntilEqual, withTimeout } from './wait.js';
import { createTeam, createUser, foyer, openApp, recordHistory } from './web-app.js';
import {
  blockWebSockets, checkLayout, getButton, getField, getLink, getSearchBox, interceptOperations, submitForm, submitLogin, waitForAlerts, waitForRows, waitForValue,
} from './web-page.js';

const requestTimeoutMs = 15_000;
const retryingText = 'The server cannot be reached. Retrying…';
const unavailableText = 'The server did not respond. Try again in a moment.';

// Returns a function that resolves when the page has sent a request to url that satisfies isMatch. That request gets no response.
async function hangNextRequest(page, url, isMatch) {
  const received = Promise.withResolvers();
  let isReceived = false;
  await withTimeout(page.route(url, (route) => {
    if (isReceived || !isMatch(route.request())) return route.fallback();
    isReceived = true;
    received.resolve();
  }));
  return () => withTimeout(received.promise);
}

const hangNextOperation = (page, name) => hangNextRequest(page, '**/graphql', (request) => request.postDataJSON().operationName === name);

test("the user's own actions show without a WebSocket", async (t) => {
  const user = await createUser('firewalled');
  await createTeam(user, { titles: ['Budget'] });
  const page = await openApp(t, user, { prepare: blockWebSockets });
  await getSearchBox(page).fill('bud');
  await page.getByRole('option', { name: 'Budget' }).click();
  await waitForRows(page, 'Recent', ['Budget']);
  await submitForm(page, { Title: 'Forecast' }, 'Save');
  await waitForRows(page, 'Recent', ['Forecast']);
  await getButton(page, 'Remove Forecast').click();
  await waitForRows(page, 'Recent', []);
});

test('the app reports that Foyer or Redis is down when it opens, and recovers by itself', async (t) => {
  const json = { data: { me: null }, errors: [{ message: 'Redis is unavailable', extensions: { code: 'UNAVAILABLE' } }] };
  const page = await openApp(t, await createUser('early'));
  for (const failRequest of [(route) => route.abort('connectionrefused'), (route) => route.fulfill({ json })]) {
    let isDown = true;
    await interceptOperations(page, () => isDown, failRequest);
    await page.reload();
    await waitForAlerts(page, [retryingText]);
    isDown = false;
    await getField(page, 'Team name').waitFor();
    await waitForAlerts(page, []);
  }
});

test('a query, a mutation and a backend call that hang time out, and their errors clear', async (t) => {
  await createUser('patient');
  let waitForRequest;
  const page = await openApp(t, null, { hasClock: true, prepare: async (page) => (waitForRequest = await hangNextOperation(page, 'Me')) });
  async function expireRequest() {
    await waitForRequest();
    await page.clock.fastForward(requestTimeoutMs);
  }
  await expireRequest();

  waitForRequest = await hangNextOperation(page, 'Login');
  await submitLogin(page, 'patient');
  await expireRequest();
  await waitForAlerts(page, [unavailableText]);
  await checkLayout(page, 'sign-in');
  await getButton(page, 'Continue').click();

  waitForRequest = await hangNextRequest(page, '**/api/teams/*', (request) => request.method() === 'PUT');
  await submitForm(page, { 'Team name': 'Acme' }, 'Create');
  await expireRequest();
  await waitForAlerts(page, [unavailableText]);
  await checkLayout(page, 'new-team');
  await getButton(page, 'Create').click();
  await waitForRows(page, 'Members', ['patient']);
  await waitForAlerts(page, []);
});

test('the documents load after a backend outage, and a failed save keeps the text', async (t) => {
  const user = await createUser('writer');
  await createTeam(user, { titles: ['Notes'] });
  let isDown = true;
  const prepare = (page) => page.route('**/api/**', (route) => (isDown ? route.fulfill({ status: 502, body: 'Bad Gateway' }) : route.fallback()));
  const page = await openApp(t, user, { hasClock: true, prepare });
  await waitForAlerts(page, [unavailableText]);
  isDown = false;
  await page.clock.fastForward(10_000);
  await getLink(page, 'Notes').click();
  await getField(page, 'Text').fill('unsaved');

  isDown = true;
  await getButton(page, 'Save').click();
  await waitForAlerts(page, [unavailableText]);
  isDown = false;
  await getLink(page, 'All documents').click();
  await waitForAlerts(page, []);
  await getLink(page, 'Notes').click();
  await waitForValue(getField(page, 'Text'), 'unsaved');
});

test('a change that precedes the subscriptions of a new connection is refetched', async (t) => {
  const user = await createUser('reconnector');
  await createTeam(user);
  let beforeSubscribe;
  let pongCount = 0;
  const prepare = (page) => page.routeWebSocket(/graphql/, (socket) => {
    const server = socket.connectToServer();
    let forwarded = Promise.resolve();
    socket.onMessage((message) => {
      forwarded = forwarded.then(async () => {
        if (JSON.parse(message).type === 'subscribe') await beforeSubscribe?.();
        server.send(message);
      });
    });
    server.onMessage((message) => {
      if (JSON.parse(message).type === 'pong') pongCount++;
      socket.send(message);
    });
  });
  const page = await openApp(t, user, { prepare });
  await waitUntilEqual(() => pongCount > 0, true);

  beforeSubscribe = async () => {
    beforeSubscribe = undefined;
    await recordHistory(user, ['missed']);
  };
  await foyer.restart();
  await waitForRows(page, 'Recent', ['missed']);
});
