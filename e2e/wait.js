import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

export const defaultTimeoutMs = 30_000;
// For compilers and code generators, whose caches may be empty.
export const buildTimeoutMs = 600_000;

const pollIntervalMs = 50;

// Settles as promise does, or rejects after timeoutMs with the caller's stack trace. Playwright's
// default timeout does not apply to evaluate(), close(), CDP commands or response bodies.
export async function withTimeout(promise, timeoutMs = defaultTimeoutMs) {
  const timeoutError = new Error(`timed out after ${timeoutMs} ms`);
  const { promise: expiry, reject } = Promise.withResolvers();
  const timer = setTimeout(reject, timeoutMs, timeoutError);
  try {
    return await Promise.race([promise, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

// Calls getActual until its result deep-equals expected. Throws the last error after defaultTimeoutMs.
export async function waitUntilEqual(getActual, expected) {
  for (const deadline = Date.now() + defaultTimeoutMs; ; await sleep(pollIntervalMs)) {
    try {
      return assert.deepEqual(await withTimeout(getActual()), expected);
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
  }
}
