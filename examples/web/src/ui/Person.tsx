import { graphql } from '../gql';
import type { PersonFieldsFragment } from '../gql/graphql';
import { useMessages } from '../i18n';

graphql(`fragment PersonFields on Profile { id username displayName }`);

// Shows the presence indicator only if `online` was selected.
export function Person({
  profile,
  note,
}: {
  profile: PersonFieldsFragment & { online?: boolean | null };
  note?: string;
}) {
  const messages = useMessages();
  const status = profile.online ? 'online' : 'offline';
  return (
    <>
      {profile.online !== undefined && <i role="img" className={`dot ${status}`} aria-label={messages[status]} />}
      <span>
        <b>{profile.displayName ?? profile.username}</b>
        <small>
          @{profile.username}
          {note && ` · ${note}`}
        </small>
      </span>
    </>
  );
}
