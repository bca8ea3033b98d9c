import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createLocalJWKSet, decodeProtectedHeader, jwtVerify } from 'jose';
import { executeQuery, registerUser, runCommand, setRoles, startFoyer } from './foyer.js';
import { readCodeBlock } from './manual.js';
import { waitUntilEqual } from './wait.js';

const foyer = await startFoyer();
after(() => foyer.stop());
const session = await registerUser(foyer, 'ann');
const userId = await setRoles(foyer, session, ['editor']);

const fetchJson = async (url) => (await fetch(url)).json();
const fetchJwks = async () => fetchJson((await fetchJson(`${foyer.url}/.well-known/openid-configuration`)).jwks_uri);
const createAccessToken = async () => (await executeQuery(foyer, session, 'mutation { createAccessToken { accessToken } }')).createAccessToken.accessToken;
const rotateKey = (...flags) => runCommand(foyer, 'keys', 'rotate', ...flags).split(' ')[1];

test("the manual's verifier accepts a token, and rejects one with modified claims", async () => {
  const source = readCodeBlock('tokens.md', 'js', { 'https://api.example.com': foyer.url, "'jose'": JSON.stringify(import.meta.resolve('jose')) });
  const { verifyAccessToken } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const token = await createAccessToken();
  const claims = await verifyAccessToken(token);
  assert.partialDeepStrictEqual(claims, { sub: userId, roles: ['editor'], amr: ['pwd'], exp: claims.iat + 300 });

  const modified = token.split('.').with(1, Buffer.from(JSON.stringify({ ...claims, roles: ['admin'] })).toString('base64url')).join('.');
  await assert.rejects(verifyAccessToken(modified), { code: 'ERR_JWS_SIGNATURE_VERIFICATION_FAILED' });
});

test('jose verifies tokens across a rotation, until their key is revoked', async () => {
  const verifyWith = (jwks, token) => jwtVerify(token, createLocalJWKSet(jwks), { algorithms: ['ES256'], issuer: foyer.url, audience: foyer.url });
  const oldToken = await createAccessToken();
  const newKeyId = rotateKey('--delay=2s');
  await waitUntilEqual(async () => (await fetchJwks()).keys.map((key) => key.kid), [decodeProtectedHeader(oldToken).kid, newKeyId]);

  const cachedJwks = await fetchJwks();
  await waitUntilEqual(async () => (await verifyWith(cachedJwks, await createAccessToken())).protectedHeader.kid, newKeyId);
  await verifyWith(await fetchJwks(), oldToken);

  const onlyKeyId = rotateKey('--revoke');
  await waitUntilEqual(async () => (await verifyWith(await fetchJwks(), await createAccessToken())).protectedHeader.kid, onlyKeyId);
  await assert.rejects(verifyWith(await fetchJwks(), oldToken), { code: 'ERR_JWKS_NO_MATCHING_KEY' });
});
