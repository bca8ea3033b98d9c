import { graphql } from '../gql';
import type { SessionFieldsFragment } from '../gql/graphql';
import { formatTime, useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionButton } from '../ui/actions';
import { Card } from '../ui/Card';

graphql(`
  fragment SessionFields on Session {
    id current device ip createdAt lastSeenAt place(language: $language) { city country }
  }
`);
const REVOKE_SESSION = graphql(`
  mutation RevokeSession($id: ID!) { result: revokeSession(id: $id) { errors { ...ErrorFields } } }
`);

export function Devices({ sessions }: { sessions: SessionFieldsFragment[] }) {
  const messages = useMessages();
  // Foyer sorts by last use, which would reorder the rows under the pointer.
  const sortedSessions = sessions.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
  return (
    <Card title={messages.devices}>
      <ul className="rows">
        {sortedSessions.map(({ id, current, device, ip, place, createdAt, lastSeenAt }) => (
          <li key={id}>
            <span>
              <b>{device ?? messages.unknownDevice}</b>
              <small>{[place?.city, place?.country].filter(Boolean).join(', ') || ip}</small>
              <small>
                {messages.signedIn} {formatTime(createdAt)}
              </small>
              <small>
                {messages.lastUsed} {formatTime(lastSeenAt)}
              </small>
            </span>
            {current && <small>{messages.thisDevice}</small>}
            {!current && <ActionButton action={() => executeMutation(REVOKE_SESSION, { id })}>{messages.revoke}</ActionButton>}
          </li>
        ))}
      </ul>
      {/* The license of the database that `make geo` installs requires this attribution. */}
      {sessions.some(({ place }) => place) && (
        <small>
          <a href="https://db-ip.com">IP Geolocation by DB-IP</a>
        </small>
      )}
    </Card>
  );
}
