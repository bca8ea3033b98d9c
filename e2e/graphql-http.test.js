import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serverAudits } from 'graphql-http';
import { startFoyer } from './foyer.js';
import { withTimeout } from './wait.js';

test('the server passes every GraphQL over HTTP audit, including the optional ones', async (t) => {
  const foyer = await startFoyer();
  t.after(foyer.stop);

  const audits = serverAudits({ url: `${foyer.url}/graphql` });
  assert.equal(audits.length, 61);
  for (const audit of audits) {
    await t.test(`${audit.id} ${audit.name}`, async () => {
      const result = await withTimeout(audit.fn());
      assert.equal(result.status, 'ok', result.reason);
    });
  }
});
