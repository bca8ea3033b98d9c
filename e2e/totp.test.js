import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import { adminKey, executeQuery, password, registerUser, startFoyer } from './foyer.js';
import { defaultTimeoutMs } from './wait.js';

const foyer = await startFoyer();
after(() => foyer.stop());

const mutate = async (token, field, selection) => (await executeQuery(foyer, token, `mutation { result: ${field} { ${selection} errors { code } } }`)).result;

function generateCode(secret, unixSeconds) {
  return execFileSync('oathtool', ['--totp', '--base32', `--now=@${unixSeconds}`, secret], { encoding: 'utf8', timeout: defaultTimeoutMs }).trim();
}

async function signIn(code) {
  const login = await mutate('', `login(input: { username: "ann", password: "${password}" })`, 'token challenge');
  assert.partialDeepStrictEqual(login, { token: null, errors: [{ code: 'SECOND_FACTOR_REQUIRED' }] });
  return mutate('', `completeLogin(input: { challenge: "${login.challenge}", code: "${code}" })`, 'token');
}

test("a user enrolls and signs in with oathtool's codes, each of which is accepted once", async () => {
  const session = await registerUser(foyer, 'ann');
  const { id } = (await executeQuery(foyer, session, '{ me { id } }')).me;
  await mutate(adminKey, `updateAccount(id: "${id}", input: { emailVerified: true })`, '');

  const { uri } = await mutate(session, 'beginTotpEnrollment', 'uri');
  const secret = new URL(uri).searchParams.get('secret');
  const unixSeconds = Math.floor(Date.now() / 1000);
  // The next step is within the skew, so the test does not wait for it.
  const [enrollmentCode, nextCode] = [unixSeconds, unixSeconds + 30].map((time) => generateCode(secret, time));
  const { recoveryCodes } = await mutate(session, `confirmTotpEnrollment(code: "${enrollmentCode}")`, 'recoveryCodes');
  assert.equal(recoveryCodes.length, 10);

  const rejection = { token: null, errors: [{ code: 'INVALID_CODE' }] };
  assert.deepEqual(await signIn(enrollmentCode), rejection);
  for (const code of [nextCode, recoveryCodes[0]]) {
    const { token } = await signIn(code);
    assert.deepEqual((await executeQuery(foyer, token, '{ me { id totpEnabled } }')).me, { id, totpEnabled: true });
    assert.deepEqual(await signIn(code), rejection);
  }
});
