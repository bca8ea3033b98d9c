// Passkeys, TOTP, reauthentication and devices.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { password } from './foyer.js';
import { defaultTimeoutMs } from './wait.js';
import { createUser, openApp } from './web-app.js';
import {
  checkLayout, getButton, getCard, getField, getLink, interceptOperations, sendDevToolsCommands, submitForm, submitLogin, waitForAlerts, waitForFocus, waitForRows, waitForTexts,
} from './web-page.js';

const route = { page: 'security' };
const codeLabel = 'Authenticator code or recovery code';

// Foyer requires a reauthentication only after 10 minutes, so this gives that response to
// operationName until Foyer has accepted a `reauthenticate`.
async function requireReauthentication(page, operationName) {
  let isReauthenticated = false;
  await interceptOperations(page, (body) => body.operationName === 'Reauthenticate', async (route) => {
    const response = await route.fetch();
    isReauthenticated = (await response.json()).data.result.errors.length === 0;
    await route.fulfill({ response });
  });
  const error = { __typename: 'UserError', code: 'REAUTHENTICATION_REQUIRED', field: null, retryAfterSeconds: null };
  const json = { data: { result: { __typename: 'ResultPayload', errors: [error] } } };
  await interceptOperations(page, (body) => body.operationName === operationName && !isReauthenticated, (route) => route.fulfill({ json }));
}

test('a passkey is added, signs in, reauthenticates and is removed', async (t) => {
  const page = await openApp(t, await createUser('keyholder'), { route });
  const options = { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  await sendDevToolsCommands(page, ['WebAuthn.enable'], ['WebAuthn.addVirtualAuthenticator', { options }]);
  await getButton(page, 'Add a passkey').click();
  await getCard(page, 'Passkeys').getByText(/^Added /).waitFor();
  await getButton(page, 'Add a passkey').click();
  await waitForAlerts(page, ['This device already has a passkey for your account.']);

  await getButton(page, 'Sign out').click();
  await getButton(page, 'Use a passkey').click();
  await getLink(page, 'Security').click();
  await getCard(page, 'Passkeys').getByText(/^Last used /).waitFor();
  await checkLayout(page, 'security');

  await requireReauthentication(page, 'RemovePasskey');
  await page.getByRole('button', { name: /^Remove / }).click();
  await getButton(page.getByRole('dialog'), 'Use a passkey').click();
  await waitForRows(page, 'Passkeys', []);
  await waitForFocus(getButton(page, 'Add a passkey'));
});

test('TOTP is enrolled, required at sign-in, and disabled after a reauthentication', async (t) => {
  const page = await openApp(t, await createUser('cautious'), { route });
  await getButton(page, 'Turn on').click();
  await page.getByRole('img', { name: 'QR code' }).evaluate((image) => image.decode());
  await checkLayout(page, 'totp');
  const secret = await page.locator('code').textContent();
  const code = execFileSync('oathtool', ['--totp', '--base32', secret], { encoding: 'utf8', timeout: defaultTimeoutMs });
  await submitForm(page, { 'Six-digit code': code.trim() });
  const recoveryCodes = (await page.locator('pre').textContent()).split('\n');
  assert.equal(recoveryCodes.length, 10);
  await checkLayout(page, 'recovery-codes');

  await getButton(page, 'Sign out').click();
  await submitLogin(page, 'cautious');
  await submitForm(page, { [codeLabel]: code.trim() });
  await waitForAlerts(page, ['That code is incorrect or already used.']);
  await submitForm(page, { [codeLabel]: recoveryCodes[0] });
  await getLink(page, 'Security').click();
  await page.getByText('On. Unused recovery codes: 9.').waitFor();

  await requireReauthentication(page, 'DisableTotp');
  await getButton(page, 'Turn off').click();
  await waitForFocus(getField(page, 'Password'));
  await page.keyboard.press('Escape');
  await waitForAlerts(page, ['Confirm your identity to make this change.']);
  await getButton(page, 'Turn off').click();
  await submitForm(page, { Password: 'not the password', [codeLabel]: recoveryCodes[1] });
  await waitForAlerts(page, ['Those sign-in details are incorrect.']);
  await checkLayout(page, 'reauthentication');
  await submitForm(page, { Password: password });
  await getButton(page, 'Turn on').waitFor();
});

test('a device shows its location and times, and is signed out when it is revoked', async (t) => {
  const user = await createUser('traveller');
  const userAgent = 'Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:128.0) Gecko/20100101 Firefox/128.0';
  const laptop = await openApp(t, null, { userAgent, extraHTTPHeaders: { 'X-Forwarded-For': '81.2.69.142' } });
  await submitLogin(laptop, 'traveller');
  await getButton(laptop, 'Sign out').waitFor();

  const page = await openApp(t, user, { route });
  const row = page.getByRole('listitem').filter({ hasText: 'Firefox on macOS' });
  assert.match(await row.innerText(), /United Kingdom\s+Signed in \w+ \d+, \d{4}.+\s+Last used \w+ \d+, \d{4}/);
  await getButton(row, 'Revoke').click();
  await waitForTexts(laptop.getByRole('heading', { level: 2 }), ['Sign in']);
});
