import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { defaultTimeoutMs, withTimeout } from './wait.js';

// Launches the Chromium on PATH, with every host except 127.0.0.1 and localhost unresolvable.
export function startBrowser() {
  return chromium.launch({
    executablePath: execSync('command -v chromium || command -v chromium-browser || command -v google-chrome').toString().trim(),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
  });
}

// Opens url in a new browser context, which has its own cookies. An uncaught page error fails test t.
export async function openPage(t, browser, url, contextOptions) {
  const context = await withTimeout(browser.newContext({ viewport: { width: 1000, height: 620 }, ...contextOptions }));
  context.setDefaultTimeout(defaultTimeoutMs);
  const pageErrors = [];
  context.on('weberror', (event) => pageErrors.push(event.error().stack));
  t.after(async () => {
    await withTimeout(context.close());
    assert.deepEqual(pageErrors, []);
  });
  return openPageInContext(context, url);
}

// Opens url in a new page that shares the cookies and storage of context.
export async function openPageInContext(context, url) {
  const page = await withTimeout(context.newPage());
  await page.goto(url);
  return page;
}

// Writes NAME.png to the directory in the SCREENSHOTS environment variable, if that is set.
export async function saveScreenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}
