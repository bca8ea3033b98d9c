import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { adminKey, executeQuery, repositoryRoot } from './foyer.js';
import { buildTimeoutMs, withTimeout } from './wait.js';

const binaryPath = join(repositoryRoot, 'bin', 'backend');
execFileSync('go', ['build', '-o', binaryPath, './examples/backend'], { cwd: repositoryRoot, stdio: 'inherit', timeout: buildTimeoutMs });

// Runs examples/backend with an empty database and no webhook. foyerUrl is Foyer's public URL, which is the issuer of its JWTs.
export async function startBackend(foyer, { foyerUrl = foyer.url } = {}) {
  const mutation = 'mutation { createApiKey(input: { name: "backend", scopes: [TEAMS_WRITE, TERMS_WRITE, HISTORY_WRITE] }) { secret } }';
  const { createApiKey } = await executeQuery(foyer, adminKey, mutation);
  const dataDirectory = mkdtempSync(join(tmpdir(), 'foyer-backend-'));
  const env = {
    FOYER_URL: foyer.url,
    FOYER_PUBLIC_URL: foyerUrl,
    FOYER_API_KEY: createApiKey.secret,
    BACKEND_LISTEN: '127.0.0.1:0',
    BACKEND_DATABASE: join(dataDirectory, 'data.json'),
  };
  const child = spawn(binaryPath, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  process.once('exit', () => child.kill());
  const closed = once(child, 'close');
  const { value: readyLine } = await withTimeout(createInterface(child.stdout)[Symbol.asyncIterator]().next());
  if (!readyLine) throw new Error('the backend exited before it was ready');
  return {
    url: readyLine.match(/http:\S+/)[0],
    async stop() {
      child.kill();
      await withTimeout(closed);
      rmSync(dataDirectory, { recursive: true, force: true });
    },
  };
}
