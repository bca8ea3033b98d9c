import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import * as sse from 'graphql-sse';
import * as ws from 'graphql-ws';
import WebSocket from 'ws';
import { executeQuery, findFreePort, recordView, registerUser, startFoyer } from './foyer.js';
import { defaultTimeoutMs, withTimeout } from './wait.js';

const foyer = await startFoyer(`--listen=127.0.0.1:${await findFreePort()}`);
after(() => foyer.stop());

const url = `${foyer.url}/graphql`;
const waitBeforeRetry = () => sleep(100);
const clients = {
  'graphql-ws': {
    connect: (headers) => ws.createClient({ url: url.replace('http', 'ws'), webSocketImpl: WebSocket, connectionParams: headers, retryAttempts: 600, retryWait: waitBeforeRetry, shouldRetry: () => true }),
    assertUnauthenticated: (nextEvent) => assert.rejects(nextEvent, { code: 4401 }),
  },
  'graphql-sse': {
    connect: (headers) => sse.createClient({ url, headers, retryAttempts: 600, retry: waitBeforeRetry }),
    assertUnauthenticated: async (nextEvent) => assert.equal((await nextEvent).value.errors[0].extensions.code, 'UNAUTHENTICATED'),
  },
};

// The clients do not report when a subscription has started, so this records documentId repeatedly
// until its event arrives. Returns the event's data.
async function waitForEvent(events, token, documentId) {
  let nextEvent = events.next();
  for (const deadline = Date.now() + defaultTimeoutMs; Date.now() < deadline; ) {
    await recordView(foyer, token, documentId);
    const event = await Promise.race([nextEvent, sleep(200)]);
    if (event?.value.data.historyChanged.documentId === documentId) return event.value.data;
    if (event) nextEvent = events.next();
  }
  assert.fail(`no event for documentId "${documentId}" within ${defaultTimeoutMs} ms`);
}

for (const [name, { connect, assertUnauthenticated }] of Object.entries(clients)) {
  test(`${name} receives events, reconnects after a restart, and terminates at logout`, async (t) => {
    const token = await registerUser(foyer, name);
    const client = connect({ Authorization: `Bearer ${token}` });
    t.after(() => withTimeout(client.dispose()));
    const events = client.iterate({ query: 'subscription { historyChanged { kind documentId } }' });

    assert.deepEqual(await waitForEvent(events, token, '文档'), { historyChanged: { kind: 'RECORDED', documentId: '文档' } });
    await foyer.restart();
    await waitForEvent(events, token, 'after the restart');

    await executeQuery(foyer, token, 'mutation { clearHistory { __typename } }');
    while ((await withTimeout(events.next())).value.data.historyChanged.kind !== 'CLEARED');
    await executeQuery(foyer, token, 'mutation { logout { __typename } }');
    await assertUnauthenticated(withTimeout(events.next()));
  });
}
