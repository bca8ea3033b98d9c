import assert from 'node:assert/strict';
import { openPage } from './browser.js';
import { adminKey } from './foyer.js';

export const desktopViewport = { width: 1280, height: 800 };
export const phoneViewport = { width: 360, height: 740 };

// Text that would create an element, and request another host, if a page treated it as HTML. It has 40 characters.
export const markup = `"'><img id=injected src=//x.invalid/a>&a`;

// Signs in with key, and returns the page at /admin + path. Test t fails if the page requests
// anything but /admin of foyer, violates its Content-Security-Policy, or opens a dialog.
export async function openConsole(t, browser, foyer, path = '/', { key = adminKey, ...contextOptions } = {}) {
  const page = await openPage(t, browser, 'about:blank', { viewport: desktopViewport, ...contextOptions });
  const violations = [];
  page.on('request', (request) => request.url().startsWith(`${foyer.url}/admin`) || violations.push(`request to ${request.url()}`));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && violations.push(message.text()));
  page.on('dialog', (dialog) => violations.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  t.after(() => assert.deepEqual(violations, []));

  await page.goto(`${foyer.url}/admin${path}`);
  await signIn(page, key);
  return page;
}

// Submits the sign-in form, which page must be displaying.
export async function signIn(page, key) {
  await page.getByLabel('Admin key or API key').fill(key);
  await page.keyboard.press('Enter');
  await page.waitForURL((url) => !url.pathname.endsWith('/sign-in'));
}

// Clicks the link or button with this accessible name, and waits for the next page to load.
export async function clickAndLoad(page, name) {
  const options = { name, exact: true };
  const control = page.getByRole('link', options).or(page.getByRole('button', options)).first();
  await Promise.all([page.waitForEvent('load'), control.click()]);
}

// Types text into the live search box, and waits for its results.
export async function searchFor(page, text) {
  await page.getByRole('searchbox').fill(text);
  await page.locator('[aria-busy]').waitFor({ state: 'detached' });
}

// Asserts that the page displays markup as text, and has created no element from it.
export async function assertMarkupIsText(page) {
  assert.ok((await page.locator('main').innerText()).includes(markup), `markup is not displayed at ${page.url()}`);
  assert.equal(await page.locator('#injected').count(), 0);
}

export async function assertNoHorizontalScroll(page) {
  const overflowPixels = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(overflowPixels, 0, `horizontal overflow at ${page.url()}`);
}
