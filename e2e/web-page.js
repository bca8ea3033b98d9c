// Locators, assertions and request interception for a page of examples/web.
import assert from 'node:assert/strict';
import { saveScreenshot } from './browser.js';
import { password } from './foyer.js';
import { waitUntilEqual, withTimeout } from './wait.js';

export const phoneViewport = { width: 375, height: 667 };

export const getButton = (scope, name) => scope.getByRole('button', { name, exact: true });
export const getLink = (scope, name) => scope.getByRole('link', { name, exact: true });
export const getField = (scope, name) => scope.getByLabel(name, { exact: true });
export const getCard = (page, name) => page.getByRole('region', { name, exact: true });
export const getSearchBox = (page) => page.getByRole('combobox', { name: 'Search' });

export const waitForTexts = (locator, expected) => waitUntilEqual(() => locator.allTextContents(), expected);
export const waitForRows = (page, cardName, expected) => waitForTexts(getCard(page, cardName).locator('.rows b'), expected);
export const waitForOptions = (page, expected) => waitForTexts(page.getByRole('listbox').locator('li > span'), expected);
export const waitForAlerts = (page, expected) => waitForTexts(page.getByRole('alert'), expected);
export const waitForValue = (locator, expected) => waitUntilEqual(() => locator.inputValue(), expected);
export const waitForFocus = (locator) => locator.and(locator.page().locator(':focus')).waitFor();

export async function submitForm(scope, valuesByLabel, submitLabel = 'Continue') {
  for (const [label, value] of Object.entries(valuesByLabel)) await getField(scope, label).fill(value);
  await getButton(scope, submitLabel).click();
}

export const submitLogin = (page, identifier, loginPassword = password) => submitForm(page, { 'Email or username': identifier, Password: loginPassword });

export async function sendDevToolsCommands(page, ...commands) {
  const session = await withTimeout(page.context().newCDPSession(page));
  for (const [method, parameters] of commands) await withTimeout(session.send(method, parameters));
}

// Sets the text that an input method is composing.
export const composeText = (page, text) => sendDevToolsCommands(page, ['Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length }]);

export const blockWebSockets = (page) => page.routeWebSocket(/graphql/, (socket) => socket.close());

// Calls handle(route) for each GraphQL request whose body satisfies isMatch.
export function interceptOperations(page, isMatch, handle) {
  return withTimeout(page.route('**/graphql', (route) => (isMatch(route.request().postDataJSON()) ? handle(route) : route.fallback())));
}

// Injects latency: Foyer executes each matching request at once, but the page gets its response only after release().
export async function delayResponses(page, isMatch) {
  const [executed, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const deliveries = [];
  let isReleased = false;
  await interceptOperations(page, (body) => !isReleased && isMatch(body), (route) => {
    deliveries.push(route.fetch().then(async (response) => {
      executed.resolve();
      await released.promise;
      await route.fulfill({ response });
    }));
  });
  return {
    waitForRequest: () => withTimeout(executed.promise),
    // Resolves to the number of delayed responses.
    async release() {
      isReleased = true;
      released.resolve();
      return (await withTimeout(Promise.all(deliveries))).length;
    },
  };
}

// Asserts that the page fits a phone's width. With SCREENSHOTS set, also saves it in each language, width and color scheme.
export async function checkLayout(page, name) {
  const viewport = page.viewportSize();
  await page.setViewportSize(phoneViewport);
  assert.equal(await withTimeout(page.evaluate(() => document.documentElement.scrollWidth)), phoneViewport.width);
  for (const [language, colorScheme, switchLabel] of process.env.SCREENSHOTS ? [['en', 'light', '中文'], ['zh', 'dark', 'English']] : []) {
    await page.emulateMedia({ colorScheme });
    for (const [device, size] of Object.entries({ phone: phoneViewport, desktop: viewport })) {
      await page.setViewportSize(size);
      await saveScreenshot(page, `${name}-${language}-${device}`);
    }
    await page.locator('header button', { hasText: switchLabel }).dispatchEvent('click');
  }
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(viewport);
}
