// Runs Foyer, the example backend and Vite for `make web`, until one exits or a signal arrives.
// Usage, from the repository root: node examples/launcher/main.ts FOYER_BINARY [FLAG...]
import { spawn, type SpawnOptions } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { provisionBackend } from './provision.ts';

const shutdown = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => shutdown.abort());

function stopWithError(message: string) {
  if (shutdown.signal.aborted) return;
  console.error(`\nStopping the example: ${message}.`);
  process.exitCode = 1;
  shutdown.abort();
}

// Resolves to the URL in the process's "is ready on" line, or never if it prints none.
function startProcess(name: string, command: string, args: string[], { cwd, env }: Pick<SpawnOptions, 'cwd' | 'env'> = {}) {
  // detached keeps Ctrl-C from reaching the child, which therefore receives exactly one signal.
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'], detached: true, signal: shutdown.signal });
  child.on('error', (error) => stopWithError(`${name} did not start: ${error.message}`));
  child.on('close', (exitCode, signal) => stopWithError(`${name} exited with ${signal ?? `status ${exitCode}`}`));
  return new Promise<string>((resolveUrl) => {
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on('line', (line) => {
        console.log(line);
        const url = line.match(/is ready on (http:\/\/[^\s,]+)/)?.[1];
        if (url) resolveUrl(url);
      });
    }
  });
}

async function startExample([foyerBinary = 'bin/foyer', ...args]: string[]) {
  const { values: flags } = parseArgs({ args, strict: false, options: { 'data-dir': { type: 'string' }, 'admin-key': { type: 'string' } } });
  const dataDirectory = resolve(flags['data-dir']?.toString() ?? process.env.FOYER_DATA_DIR ?? 'foyer-data');
  const foyerUrl = await startProcess('Foyer', foyerBinary, args);

  const backendAddress = process.env.BACKEND_LISTEN ?? '127.0.0.1:3000';
  const { apiKey, webhook } = await provisionBackend({
    foyerUrl,
    adminKey: flags['admin-key']?.toString() ?? process.env.FOYER_ADMIN_KEY ?? readFileSync(join(dataDirectory, 'admin.key'), 'utf8').trim(),
    credentialsPath: join(dataDirectory, 'example-backend.json'),
    webhookUrl: `http://${backendAddress}/webhook`,
  });
  const backendUrl = await startProcess('the backend', 'bin/backend', [], {
    env: {
      FOYER_URL: foyerUrl,
      FOYER_API_KEY: apiKey.secret,
      FOYER_WEBHOOK_SECRET: webhook.secret,
      BACKEND_LISTEN: backendAddress,
      BACKEND_DATABASE: process.env.BACKEND_DATABASE ?? join(dataDirectory, '../backend-data.json'),
    },
  });

  // Browsers refuse passkeys on an IP address, and the session cookie requires one site for the app and Foyer.
  startProcess('Vite', process.execPath, ['node_modules/.bin/vite', '--host=localhost', '--strictPort', '--clearScreen=false'], {
    cwd: 'examples/web',
    env: { BACKEND_URL: backendUrl, VITE_FOYER_URL: foyerUrl.replace('127.0.0.1', 'localhost') },
  });
}

startExample(process.argv.slice(2)).catch((error: Error) => stopWithError(error.message));
