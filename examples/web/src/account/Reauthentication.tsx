import { makeVar } from '@apollo/client';
import { useReactiveVar } from '@apollo/client/react';
import { useEffect, useRef } from 'react';
import { getErrorDetails } from '../errors';
import { graphql } from '../gql';
import type { ReauthenticateInput } from '../gql/graphql';
import { useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionButton, ActionForm } from '../ui/actions';
import { Card } from '../ui/Card';
import { Field } from '../ui/fields';
import { getPasskeyAssertion } from './webauthn';

const REAUTHENTICATE = graphql(`
  mutation Reauthenticate($input: ReauthenticateInput!) {
    result: reauthenticate(input: $input) { errors { ...ErrorFields } }
  }
`);

// Set while the dialog is open. It resolves to true if the user reauthenticated.
const promptVar = makeVar<PromiseWithResolvers<boolean> | null>(null);

// Runs request. If Foyer requires a recent authentication, prompts for one and runs request again.
export async function runWithReauthentication<Result>(request: () => Promise<Result>) {
  try {
    return await request();
  } catch (error) {
    if (getErrorDetails(error).code !== 'REAUTHENTICATION_REQUIRED') throw error;
    const isConfirmed = await promptVar(promptVar() ?? Promise.withResolvers())!.promise;
    promptVar(null);
    if (!isConfirmed) throw error;
    return request();
  }
}

export function ReauthenticationDialog({ hasTotp, hasPasskey }: { hasTotp: boolean; hasPasskey: boolean }) {
  const messages = useMessages();
  const prompt = useReactiveVar(promptVar);
  const dialogRef = useRef<HTMLDialogElement>(null);

  useEffect(() => {
    if (!prompt) return;
    dialogRef.current!.showModal();
    return () => prompt.resolve(false); // The user navigated to another page.
  }, [prompt]);

  async function reauthenticate(input: ReauthenticateInput) {
    await executeMutation(REAUTHENTICATE, { input });
    prompt?.resolve(true);
    dialogRef.current?.close();
  }

  const footer = (
    <>
      {hasPasskey && (
        <ActionButton action={async () => reauthenticate({ passkeyCredentialJson: await getPasskeyAssertion() })}>
          {messages.usePasskey}
        </ActionButton>
      )}
      <button type="button" onClick={() => dialogRef.current!.close()}>
        {messages.cancel}
      </button>
    </>
  );
  return (
    <dialog ref={dialogRef} aria-label={messages.reauthenticate} onClose={() => prompt?.resolve(false)}>
      {prompt && (
        <Card title={messages.reauthenticate}>
          <ActionForm
            action={(getField) => reauthenticate({ password: getField('password'), code: getField('code') || null })}
            submitLabel={messages.continue}
            footer={footer}
          >
            <Field label={messages.password} name="password" type="password" autoComplete="current-password" />
            {hasTotp && <Field label={messages.code} name="code" autoComplete="one-time-code" />}
          </ActionForm>
        </Card>
      )}
    </dialog>
  );
}
