import { graphql } from '../gql';
import type { PasskeyFieldsFragment } from '../gql/graphql';
import { formatTime, useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionButton } from '../ui/actions';
import { Card } from '../ui/Card';
import { runWithReauthentication } from './Reauthentication';
import { createPasskey } from './webauthn';

graphql(`fragment PasskeyFields on Passkey { id name createdAt lastUsedAt }`);

const FINISH_REGISTRATION = graphql(`
  mutation FinishPasskeyRegistration($credentialJson: String!) {
    result: finishPasskeyRegistration(credentialJson: $credentialJson) { errors { ...ErrorFields } }
  }
`);
const REMOVE_PASSKEY = graphql(`
  mutation RemovePasskey($id: ID!) { result: removePasskey(id: $id) { errors { ...ErrorFields } } }
`);

const addPasskey = () =>
  runWithReauthentication(async () => executeMutation(FINISH_REGISTRATION, { credentialJson: await createPasskey() }));
const removePasskey = (id: string) => runWithReauthentication(() => executeMutation(REMOVE_PASSKEY, { id }));

export function Passkeys({ passkeys, canAdd }: { passkeys: PasskeyFieldsFragment[]; canAdd: boolean }) {
  const messages = useMessages();
  return (
    <Card title={messages.passkeys}>
      <p className="hint">{canAdd ? messages.passkeysHint : messages.passkeysUnavailable}</p>
      <ul className="rows">
        {passkeys.map(({ id, name, createdAt, lastUsedAt }) => (
          <li key={id}>
            <span>
              <b>{name}</b>
              <small>
                {messages.added} {formatTime(createdAt)}
              </small>
              {lastUsedAt && (
                <small>
                  {messages.lastUsed} {formatTime(lastUsedAt)}
                </small>
              )}
            </span>
            <ActionButton aria-label={`${messages.remove} ${name}`} action={() => removePasskey(id)}>
              {messages.remove}
            </ActionButton>
          </li>
        ))}
      </ul>
      {canAdd && (
        <ActionButton className="primary" action={addPasskey}>
          {messages.addPasskey}
        </ActionButton>
      )}
    </Card>
  );
}
