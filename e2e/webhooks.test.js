// Verifies Foyer's deliveries with the reference library of Standard Webhooks.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { adminKey, executeQuery, registerUser, startFoyer } from './foyer.js';
import { waitUntilEqual } from './wait.js';

test('standardwebhooks verifies a delivery and its retry', async (t) => {
  const foyer = await startFoyer();
  t.after(() => foyer.stop());
  const deliveries = [];
  const endpoint = createServer(async (request, response) => {
    deliveries.push({ headers: request.headers, body: await text(request), receivedAt: Date.now() });
    response.writeHead(deliveries.length === 1 ? 500 : 200).end();
  }).listen(0, '127.0.0.1');
  t.after(() => endpoint.close());
  await once(endpoint, 'listening');

  const mutation = 'mutation ($url: String!) { createWebhook(input: { url: $url }) { secret } }';
  const { createWebhook } = await executeQuery(foyer, adminKey, mutation, { url: `http://127.0.0.1:${endpoint.address().port}/` });
  const { me } = await executeQuery(foyer, await registerUser(foyer, 'ann'), '{ me { id } }');
  await waitUntilEqual(() => deliveries.length >= 2, true);

  const verifier = new Webhook(createWebhook.secret);
  for (const { headers, body } of deliveries) {
    const { type, data } = verifier.verify(body, headers);
    assert.deepEqual({ type, data }, { type: 'account.created', data: { accountId: me.id, actor: `user:${me.id}` } });
    assert.throws(() => verifier.verify(body.replace('created', 'deleted'), headers), WebhookVerificationError);
  }
  const [first, retry] = deliveries;
  assert.equal(retry.headers['webhook-id'], first.headers['webhook-id']);
  assert.notEqual(retry.headers['webhook-signature'], first.headers['webhook-signature']);
  assert.ok(retry.receivedAt - first.receivedAt >= 4900);
});
