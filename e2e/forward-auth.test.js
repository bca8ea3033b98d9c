// Runs the nginx and Caddy configurations of docs/tokens.md in front of an app that echoes its request.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { executeQuery, findFreePort, registerUser, setRoles, startFoyer } from './foyer.js';
import { readCodeBlock } from './manual.js';
import { waitUntilEqual } from './wait.js';

async function listenOnLoopback(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

// The server under test reaches another server's built-in Redis through a relay that the tests can disconnect.
const redisOwner = await startFoyer();
const relayedSockets = new Set();
let isRedisReachable = true;
const relayAddress = await listenOnLoopback(createTcpServer((socket) => {
  if (!isRedisReachable) return socket.destroy();
  relayedSockets.add(socket);
  pipeline(socket, connect(join(redisOwner.dataDirectory, 'redis/redis.sock')), socket, () => relayedSockets.delete(socket));
}));
const foyer = await startFoyer(`--redis-url=redis://${relayAddress}`, '--trusted-proxies=127.0.0.1');
after(async () => {
  await foyer.stop();
  await redisOwner.stop();
});

let appRequestCount = 0;
const appAddress = await listenOnLoopback(createServer(async (request, response) => {
  appRequestCount++;
  const identity = Object.entries(request.headers).filter(([name, value]) => name.includes('foyer') && value !== '');
  response.end(JSON.stringify({ ...Object.fromEntries(identity), body: await text(request) }));
}));

const editorToken = await registerUser(foyer, 'ann');
const editorId = await setRoles(foyer, editorToken, ['editor', 'billing']);
const plainToken = await registerUser(foyer, 'bob');
const plainId = await setRoles(foyer, plainToken, []);

const upstreams = { '127.0.0.1:8080': new URL(foyer.url).host, '127.0.0.1:3000': appAddress };

// Each function returns the contents of a proxy's configuration file, and the arguments that run it.
const proxies = {
  nginx: (port, directory, configPath) => ({
    config: `daemon off; master_process off; pid nginx.pid; events {}
      http {
        access_log off;
        ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
        server { listen 127.0.0.1:${port};\n${readCodeBlock('tokens.md', 'nginx', upstreams)} }
      }`,
    args: ['-p', directory, '-c', configPath, '-e', 'stderr'],
  }),
  caddy: (port, _, configPath) => ({
    config: `{\n\tadmin off\n}\n${readCodeBlock('tokens.md', 'caddyfile', { ...upstreams, 'app.example.com {': `http://127.0.0.1:${port} {\n\tbind 127.0.0.1` })}`,
    args: ['run', '--adapter', 'caddyfile', '--config', configPath],
  }),
};

// Runs program until the test ends, and returns its URL. It throws if the program is not installed.
async function startProxy(t, program) {
  const directory = mkdtempSync(join(tmpdir(), 'foyer-proxy-'));
  const [port, configPath] = [await findFreePort(), join(directory, 'config')];
  const { config, args } = proxies[program](port, directory, configPath);
  writeFileSync(configPath, config);
  const env = { PATH: `${process.env.PATH}:/usr/sbin`, HOME: directory };
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child, 'spawn');
  const log = text(child.stderr);
  t.after(async () => {
    child.kill('SIGKILL');
    const output = await log;
    if (!t.passed) t.diagnostic(output);
    rmSync(directory, { recursive: true });
  });
  return `http://127.0.0.1:${port}`;
}

const forgedHeaders = Object.fromEntries(
  ['X-Foyer-Roles', 'X_Foyer_Roles', 'x-foyer_roles', 'X.Foyer.Roles', 'X-Foyer-User-Id', 'X_Foyer_User_Id'].map((name) => [name, 'admin']),
);

for (const program of Object.keys(proxies)) {
  test(`${program} passes only Foyer's headers to the app, and fails closed`, async (t) => {
    const url = await startProxy(t, program);
    const send = (headers, options) => fetch(`${url}/documents?page=2`, { headers: { ...forgedHeaders, ...headers }, ...options });
    const asEditor = { Authorization: `Bearer ${editorToken}` };
    await waitUntilEqual(async () => (await send(asEditor)).status, 200);

    assert.deepEqual(await (await send(asEditor, { method: 'POST', body: 'draft' })).json(), {
      'x-foyer-user-id': editorId, 'x-foyer-roles': 'editor,billing', body: 'draft',
    });
    assert.deepEqual(await (await send({ Cookie: `foyer_session=${plainToken}` })).json(), { 'x-foyer-user-id': plainId, body: '' });
    assert.deepEqual(await executeQuery({ url }, plainToken, '{ me { id } }'), { me: { id: plainId } });

    const expectedRequestCount = appRequestCount;
    assert.equal((await send({})).status, 401);
    isRedisReachable = false;
    t.after(() => { isRedisReachable = true; });
    relayedSockets.forEach((socket) => socket.destroy());
    assert.equal((await send(asEditor)).status, 503);
    assert.equal(appRequestCount, expectedRequestCount);
  });
}
