import { useState } from 'react';
import { graphql } from '../gql';
import type { BeginTotpMutation } from '../gql/graphql';
import { useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionButton, ActionForm, type GetField } from '../ui/actions';
import { Card } from '../ui/Card';
import { Field } from '../ui/fields';
import { runWithReauthentication } from './Reauthentication';

const BEGIN = graphql(`
  mutation BeginTotp { result: beginTotpEnrollment { secret uri qrCode errors { ...ErrorFields } } }
`);
const CONFIRM = graphql(`
  mutation ConfirmTotp($code: String!) {
    result: confirmTotpEnrollment(code: $code) { recoveryCodes errors { ...ErrorFields } }
  }
`);
const REGENERATE = graphql(`
  mutation RegenerateCodes { result: regenerateRecoveryCodes { recoveryCodes errors { ...ErrorFields } } }
`);
const DISABLE = graphql(`mutation DisableTotp { result: disableTotp { errors { ...ErrorFields } } }`);

export function Totp({ isEnabled, recoveryCodeCount }: { isEnabled: boolean; recoveryCodeCount: number }) {
  const messages = useMessages();
  const [enrollment, setEnrollment] = useState<BeginTotpMutation['result'] | null>(null);
  const [recoveryCodes, setRecoveryCodes] = useState<string[] | null>(null);

  const beginEnrollment = () => runWithReauthentication(async () => setEnrollment(await executeMutation(BEGIN, {})));
  const regenerateCodes = () =>
    runWithReauthentication(async () => setRecoveryCodes((await executeMutation(REGENERATE, {})).recoveryCodes));
  const disableTotp = () => runWithReauthentication(() => executeMutation(DISABLE, {}));

  async function confirmEnrollment(getField: GetField) {
    const payload = await runWithReauthentication(() => executeMutation(CONFIRM, { code: getField('code') }));
    setRecoveryCodes(payload.recoveryCodes);
    setEnrollment(null);
  }

  const cancelButton = (
    <button type="button" onClick={() => setEnrollment(null)}>
      {messages.cancel}
    </button>
  );
  return (
    <Card title={messages.totp}>
      <p className="hint">{isEnabled ? messages.totpEnabled(recoveryCodeCount) : messages.totpHint}</p>
      {enrollment && (
        <ActionForm action={confirmEnrollment} submitLabel={messages.continue} footer={cancelButton}>
          {/* Foyer renders the QR code. On a phone, the link opens the authenticator app. */}
          <a className="qr" href={enrollment.uri!}>
            <img src={enrollment.qrCode!} alt={messages.qrCode} />
          </a>
          <div>
            {messages.scanHint} <code>{enrollment.secret}</code>
          </div>
          <Field label={messages.totpCode} name="code" inputMode="numeric" autoComplete="one-time-code" autoFocus />
        </ActionForm>
      )}
      {recoveryCodes && (
        <>
          <p>{messages.recoveryHint}</p>
          <pre>{recoveryCodes.join('\n')}</pre>
          <button className="primary" onClick={() => setRecoveryCodes(null)}>
            {messages.done}
          </button>
        </>
      )}
      {!enrollment && !recoveryCodes && (
        <div className="buttons">
          {!isEnabled && (
            <ActionButton className="primary" action={beginEnrollment}>
              {messages.enable}
            </ActionButton>
          )}
          {isEnabled && (
            <ActionButton className="primary" action={regenerateCodes}>
              {messages.newRecoveryCodes}
            </ActionButton>
          )}
          {isEnabled && (
            <ActionButton className="danger" action={disableTotp}>
              {messages.disable}
            </ActionButton>
          )}
        </div>
      )}
    </Card>
  );
}
