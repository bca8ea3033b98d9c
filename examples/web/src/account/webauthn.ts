// The two WebAuthn ceremonies. Each resolves to a credential in the JSON form that Foyer takes.
import { AppError } from '../errors';
import { graphql } from '../gql';
import { executeMutation } from '../requests';

const BEGIN_REGISTRATION = graphql(`
  mutation BeginPasskeyRegistration { result: beginPasskeyRegistration { optionsJson errors { ...ErrorFields } } }
`);
const BEGIN_LOGIN = graphql(`
  mutation BeginPasskeyLogin { result: beginPasskeyLogin { optionsJson errors { ...ErrorFields } } }
`);

// Browsers refuse passkeys on an IP address and on an insecure origin.
export const canUsePasskeys = 'PublicKeyCredential' in window && !/^[\d.]+$|:/.test(location.hostname);

export async function createPasskey() {
  const { optionsJson } = await executeMutation(BEGIN_REGISTRATION, {});
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(JSON.parse(optionsJson!));
  return JSON.stringify(await navigator.credentials.create({ publicKey }).catch(throwPasskeyError));
}

export async function getPasskeyAssertion() {
  const { optionsJson } = await executeMutation(BEGIN_LOGIN, {});
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(JSON.parse(optionsJson!));
  return JSON.stringify(await navigator.credentials.get({ publicKey }).catch(throwPasskeyError));
}

function throwPasskeyError({ name }: DOMException): never {
  throw new AppError({ code: name === 'InvalidStateError' ? 'PASSKEY_EXISTS' : 'PASSKEY_FAILED' });
}
