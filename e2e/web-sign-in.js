// Registration, passwords, mail links, rate limits and languages.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { executeQuery, password, registerUser } from './foyer.js';
import { waitForMailLink } from './mail.js';
import { waitUntilEqual, withTimeout } from './wait.js';
import { appUrl, createTeam, createUser, foyer, openApp, recordHistory, strictFoyer } from './web-app.js';
import { checkLayout, getButton, getCard, getField, getLink, interceptOperations, submitForm, submitLogin, waitForAlerts, waitForRows } from './web-page.js';

// The app's build has the URL of the shared server, so its requests are redirected.
function useStrictFoyer(page) {
  const url = `${strictFoyer.url.replace('127.0.0.1', 'localhost')}/graphql`;
  return interceptOperations(page, () => true, (route) => route.continue({ url }));
}

async function submitRegistration(page, username) {
  await getButton(page, 'Create an account').click();
  await submitForm(page, { Username: username, Email: `${username}@example.com`, Password: password });
}

test('the session is in an HttpOnly cookie, and the next user signs in by username and sees nothing of the first', async (t) => {
  const nextUser = await createUser('next');
  await createTeam(nextUser);
  await recordHistory(nextUser, ['mine']);
  const page = await openApp(t, null);
  await submitRegistration(page, 'first');
  await submitForm(page, { 'Team name': 'Private' }, 'Create');
  await submitForm(page, { 'New document’s title': 'Diary' }, 'Create');
  await waitForRows(page, 'Recent', ['Diary']);
  const diaryUrl = page.url();
  await page.reload();
  await getField(page, 'Text').fill('an unsaved secret');
  assert.equal(await withTimeout(page.evaluate(() => document.cookie)), '');

  await getButton(page, 'Sign out').click();
  await submitLogin(page, 'next', 'not the password');
  await waitForAlerts(page, ['Those sign-in details are incorrect.']);
  await submitLogin(page, ' Next ');
  await waitForRows(page, 'Recent', ['mine']);
  await page.goto(diaryUrl);
  await getCard(page, 'Document').getByRole('alert').waitFor();
  assert.doesNotMatch(await withTimeout(page.content()), /Diary|Private|secret/);
});

test('mailed links verify an email and reset a password', async (t) => {
  const token = await registerUser(foyer, 'reset');
  const page = await openApp(t, { token }, { route: { page: 'security' } });
  await getButton(page, 'Send a link').click();
  await page.goto(await waitForMailLink(foyer, '/verify-email'));
  await page.getByRole('button').click();
  await waitUntilEqual(() => executeQuery(foyer, token, '{ me { emailVerified } }'), { me: { emailVerified: true } });

  await withTimeout(page.context().clearCookies());
  await page.goto(appUrl);
  await getButton(page, 'Reset your password').click();
  await submitForm(page, { Email: 'reset@example.com' }, 'Send a link');
  await page.goto(await waitForMailLink(foyer, '/reset-password'));
  await page.getByLabel('New password').fill('password1');
  await page.getByRole('button').click();
  await page.getByRole('alert').waitFor();
  await page.getByLabel('New password').fill('seven lanterns on the river');
  await page.getByRole('button').click();
  await waitUntilEqual(() => executeQuery(foyer, token, '{ me { id } }'), { me: null });

  await page.goto(appUrl);
  await submitLogin(page, 'reset@example.com', 'seven lanterns on the river');
  await getButton(page, 'Sign out').waitFor();
});

test('under --require-verified-email, a registration and a login ask for the link, which can be resent', async (t) => {
  const page = await openApp(t, null, { prepare: useStrictFoyer });
  await submitRegistration(page, 'unverified');
  await page.getByText('Open the link that we mailed to you').waitFor();
  await waitForMailLink(strictFoyer, '/verify-email');

  await getButton(page, 'Sign in').click();
  await submitLogin(page, 'unverified@example.com');
  await getButton(page, 'Send a link').click();
  await page.getByText('a link is on its way').waitFor();
  await checkLayout(page, 'verify-email');
  await page.goto(await waitForMailLink(strictFoyer, '/verify-email'));
  await Promise.all([page.waitForEvent('load'), page.getByRole('button').click()]);

  await page.goto(appUrl);
  await submitLogin(page, 'unverified');
  await getButton(page, 'Sign out').waitFor();
});

test('a rate-limited user sees the wait', async (t) => {
  const page = await openApp(t, null, { prepare: useStrictFoyer });
  await submitLogin(page, 'guesser');
  await waitForAlerts(page, ['Those sign-in details are incorrect.']);
  await submitLogin(page, 'guesser');
  await page.getByText(/^Too many attempts\. Try again in \d+ minutes\.$/).waitFor();
  await getButton(page, '中文').click();
  await page.getByText(/^尝试次数过多，请在\d+分钟后重试。$/).waitFor();
});

test("the language is the browser's until it is switched, and errors are translated", async (t) => {
  await createUser('taken');
  const page = await openApp(t, null, { locale: 'zh-TW' });
  await getButton(page, '注册账号').click();
  await submitForm(page, { 用户名: 'taken', 邮箱: 'hua@example.com', 密码: password }, '继续');
  await waitForAlerts(page, ['该用户名已被使用。']);
  await submitForm(page, { 用户名: '小 华' }, '继续');
  await waitForAlerts(page, ['用户名最多 64 个字符，不能包含空格或 @，也不能全是数字。']);
  assert.equal(await page.locator('html').getAttribute('lang'), 'zh-CN');

  await getButton(page, 'English').click();
  await checkLayout(page, 'register');
  await submitForm(page, { Username: '小华' });
  await getLink(page, 'Security').waitFor();
  await page.reload();
  await getLink(page, 'Security').waitFor();
  assert.equal(await page.locator('html').getAttribute('lang'), 'en');
});
