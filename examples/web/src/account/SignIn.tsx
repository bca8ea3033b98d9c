import { useQuery } from '@apollo/client/react';
import { useState } from 'react';
import { resetSession } from '../client';
import { getErrorDetails } from '../errors';
import { graphql } from '../gql';
import { useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionButton, ActionForm, clearActionError, type GetField } from '../ui/actions';
import { Card } from '../ui/Card';
import { Field } from '../ui/fields';
import { MailLinkForm } from './MailLinkForm';
import { canUsePasskeys, getPasskeyAssertion } from './webauthn';

const SIGN_IN_METHODS = graphql(`query SignInMethods { signInMethods { passkey } }`);
const LOGIN = graphql(`
  mutation Login($input: LoginInput!) { result: login(input: $input) { challenge errors { ...ErrorFields } } }
`);
const COMPLETE_LOGIN = graphql(`
  mutation CompleteLogin($input: CompleteLoginInput!) {
    result: completeLogin(input: $input) { errors { ...ErrorFields } }
  }
`);
const LOGIN_WITH_PASSKEY = graphql(`
  mutation LoginWithPasskey($credentialJson: String!) {
    result: loginWithPasskey(credentialJson: $credentialJson, useCookie: true) { errors { ...ErrorFields } }
  }
`);
const REGISTER = graphql(`
  mutation Register($input: RegisterInput!) {
    result: register(input: $input) { account { id } errors { ...ErrorFields } }
  }
`);

type Step =
  | { name: 'signIn' | 'register' | 'resetPassword' }
  | { name: 'verifyEmail'; email?: string }
  | { name: 'secondFactor'; challenge: string };

export function SignIn() {
  const messages = useMessages();
  const [step, setStep] = useState<Step>({ name: 'signIn' });
  const { data } = useQuery(SIGN_IN_METHODS);

  async function logIn(getField: GetField) {
    const identifier = getField('identifier').trim();
    // A username cannot contain an @.
    const account = identifier.includes('@') ? { email: identifier } : { username: identifier };
    try {
      const { challenge } = await executeMutation(LOGIN, {
        input: { ...account, password: getField('password'), useCookie: true },
      });
      if (challenge) setStep({ name: 'secondFactor', challenge });
      else resetSession();
    } catch (error) {
      if (getErrorDetails(error).code !== 'EMAIL_NOT_VERIFIED') throw error;
      setStep({ name: 'verifyEmail', email: account.email });
    }
  }

  async function completeLogin(challenge: string, code: string) {
    await executeMutation(COMPLETE_LOGIN, { input: { challenge, code, useCookie: true } });
    resetSession();
  }

  async function logInWithPasskey() {
    await executeMutation(LOGIN_WITH_PASSKEY, { credentialJson: await getPasskeyAssertion() });
    resetSession();
  }

  async function register(getField: GetField) {
    const input = {
      username: getField('username').trim(),
      displayName: getField('displayName').trim() || null,
      email: getField('email'),
      password: getField('password'),
      locale: messages.language,
      useCookie: true,
    };
    // With --require-verified-email, Foyer mails a link, and returns no account.
    if ((await executeMutation(REGISTER, { input })).account) resetSession();
    else setStep({ name: 'verifyEmail', email: input.email });
  }

  function switchStep(nextStep: Step) {
    clearActionError();
    setStep(nextStep);
  }

  const passkeyButton = canUsePasskeys && data?.signInMethods.passkey && (
    <ActionButton action={logInWithPasskey}>{messages.usePasskey}</ActionButton>
  );
  return (
    <div className="narrow">
      <Card title={messages[step.name]}>
        {step.name === 'signIn' && (
          <ActionForm action={logIn} submitLabel={messages.continue} footer={passkeyButton}>
            <Field
              label={messages.identifier}
              name="identifier"
              autoComplete="username"
              autoCapitalize="none"
              autoFocus
            />
            <Field label={messages.password} name="password" type="password" autoComplete="current-password" />
          </ActionForm>
        )}
        {step.name === 'secondFactor' && (
          <ActionForm
            action={(getField) => completeLogin(step.challenge, getField('code'))}
            submitLabel={messages.continue}
          >
            <Field label={messages.code} name="code" autoComplete="one-time-code" autoFocus />
          </ActionForm>
        )}
        {step.name === 'register' && (
          <ActionForm action={register} submitLabel={messages.continue}>
            <Field label={messages.username} name="username" autoComplete="nickname" autoCapitalize="none" autoFocus />
            <Field
              label={messages.displayName}
              name="displayName"
              autoComplete="name"
              maxLength={64}
              required={false}
            />
            <Field label={messages.email} name="email" type="email" autoComplete="username" />
            <Field label={messages.password} name="password" type="password" autoComplete="new-password" />
          </ActionForm>
        )}
        {step.name === 'resetPassword' && <MailLinkForm purpose="resetPassword" />}
        {step.name === 'verifyEmail' && <p>{messages.verificationHint}</p>}
        {step.name === 'verifyEmail' && <MailLinkForm purpose="verifyEmail" email={step.email} />}
      </Card>
      <div className="links">
        {(['signIn', 'register', 'resetPassword'] as const).map(
          (name) =>
            name !== step.name && (
              <button key={name} onClick={() => switchStep({ name })}>
                {messages[name]}
              </button>
            ),
        )}
      </div>
    </div>
  );
}
