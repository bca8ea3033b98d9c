import { useQuery } from '@apollo/client/react';
import { graphql } from '../gql';
import { useMessages } from '../i18n';
import { POLL_INTERVAL_MS } from '../refresh';
import { ErrorScope } from '../ui/actions';
import { Card } from '../ui/Card';
import type { Me } from '../viewer';
import { Devices } from './Devices';
import { MailLinkForm } from './MailLinkForm';
import { Passkeys } from './Passkeys';
import { ReauthenticationDialog } from './Reauthentication';
import { Totp } from './Totp';
import { canUsePasskeys } from './webauthn';

const SECURITY = graphql(`
  query Security($language: String!) {
    signInMethods { passkey totp }
    me { id totpEnabled recoveryCodeCount passkeys { ...PasskeyFields } sessions { ...SessionFields } }
  }
`);

export function Security({ me }: { me: Me }) {
  const messages = useMessages();
  const { data, previousData, error } = useQuery(SECURITY, {
    variables: { language: messages.language },
    fetchPolicy: 'cache-and-network',
    pollInterval: POLL_INTERVAL_MS,
  });
  // previousData keeps the cards mounted, and any recovery codes visible, while the language changes.
  const { me: account, signInMethods } = data ?? previousData ?? {};
  if (!account || !signInMethods) return <ErrorScope queryError={error} />;
  const passkeys = account.passkeys ?? [];
  const isPasskeyAvailable = canUsePasskeys && signInMethods.passkey;

  return (
    <div className="stack page">
      <ErrorScope queryError={error} />
      {me.email && !me.emailVerified && (
        <Card title={messages.verifyEmail}>
          <p className="hint">{messages.unverifiedHint}</p>
          <MailLinkForm purpose="verifyEmail" email={me.email} />
        </Card>
      )}
      <Passkeys passkeys={passkeys} canAdd={isPasskeyAvailable} />
      {signInMethods.totp && (
        <Totp isEnabled={account.totpEnabled} recoveryCodeCount={account.recoveryCodeCount ?? 0} />
      )}
      <Devices sessions={account.sessions ?? []} />
      <ReauthenticationDialog hasTotp={account.totpEnabled} hasPasskey={isPasskeyAvailable && passkeys.length > 0} />
    </div>
  );
}
