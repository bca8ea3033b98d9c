import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { openPage, startBrowser } from './browser.js';
import { recordView, registerUser, startFoyer } from './foyer.js';
import { waitUntilEqual, withTimeout } from './wait.js';

const [foyer, browser] = await Promise.all([startFoyer('--redis-timeout=3s'), startBrowser()]);
after(() => Promise.all([foyer.stop(), withTimeout(browser.close())]));

async function getRedisProcessId() {
  const socket = connect(join(foyer.dataDirectory, 'redis', 'redis.sock'));
  socket.write('INFO server\r\n');
  const [info] = await withTimeout(once(socket, 'data'));
  socket.destroy();
  return Number(String(info).match(/process_id:(\d+)/)[1]);
}

test('an EventSource reconnects automatically after a Redis outage', async (t) => {
  const token = await registerUser(foyer, 'ann');
  const page = await openPage(t, browser, `${foyer.url}/healthz`);
  await withTimeout(page.context().addCookies([{ name: 'foyer_session', value: token, url: foyer.url }]));
  await withTimeout(page.evaluate(() => {
    const source = new EventSource('/graphql?query=subscription{historyChanged{documentId}}');
    Object.assign(window, { source, disconnectCount: 0, documentIds: [] });
    source.addEventListener('error', () => window.disconnectCount++);
    source.addEventListener('next', ({ data }) => window.documentIds.push(JSON.parse(data).data.historyChanged.documentId));
  }));
  const isOpen = () => page.evaluate(() => window.source.readyState === EventSource.OPEN);
  await waitUntilEqual(isOpen, true);

  // The outage lasts until the stream has ended and one reconnection has been rejected.
  const redisProcessId = await getRedisProcessId();
  process.kill(redisProcessId, 'SIGSTOP');
  try {
    await waitUntilEqual(() => page.evaluate(() => window.disconnectCount >= 2), true);
  } finally {
    process.kill(redisProcessId, 'SIGCONT');
  }
  assert.equal(await withTimeout(page.evaluate(() => window.source.readyState === EventSource.CLOSED)), false);

  await waitUntilEqual(isOpen, true);
  await recordView(foyer, token, 'after');
  await waitUntilEqual(() => page.evaluate(() => window.documentIds), ['after']);
});
