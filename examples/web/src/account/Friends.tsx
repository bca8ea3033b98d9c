import { graphql } from '../gql';
import type { PersonFieldsFragment } from '../gql/graphql';
import { useMessages } from '../i18n';
import { usePresence } from '../presence';
import { findAccountId, executeMutation } from '../requests';
import { ActionButton } from '../ui/actions';
import { Card } from '../ui/Card';
import { InlineForm } from '../ui/fields';
import { PagedList } from '../ui/PagedList';
import { Person } from '../ui/Person';

graphql(`fragment RequestPage on ProfileConnection { nodes { ...PersonFields } pageInfo { ...PageFields } }`);

const RECEIVED_REQUESTS = graphql(`
  query ReceivedRequests($first: Int!, $after: String) {
    me { id friendRequests(first: $first, after: $after) { ...RequestPage } }
  }
`);
const SENT_REQUESTS = graphql(`
  query SentRequests($first: Int!, $after: String) {
    me { id sentFriendRequests(first: $first, after: $after) { ...RequestPage } }
  }
`);
const FRIENDS = graphql(`
  query Friends($first: Int!, $after: String) {
    me { id friends(first: $first, after: $after) { nodes { ...PersonFields online } pageInfo { ...PageFields } } }
  }
`);
const REQUEST = graphql(`
  mutation RequestFriend($id: ID!) { result: requestFriend(id: $id) { errors { ...ErrorFields } } }
`);
const ACCEPT = graphql(`
  mutation AcceptFriend($id: ID!) { result: acceptFriend(id: $id) { errors { ...ErrorFields } } }
`);
// Also declines or withdraws a request.
const REMOVE = graphql(`
  mutation RemoveFriend($id: ID!) { result: removeFriend(id: $id) { errors { ...ErrorFields } } }
`);

export function Friends() {
  const messages = useMessages();
  usePresence();

  const requestFriend = async (username: string) => executeMutation(REQUEST, { id: await findAccountId(username) });
  const renderRow = (profile: PersonFieldsFragment, mutationsByLabel: Record<string, typeof REMOVE>, note?: string) => (
    <>
      <Person profile={profile} note={note} />
      {Object.entries(mutationsByLabel).map(([label, mutation]) => (
        <ActionButton
          key={label}
          aria-label={`${label} ${profile.username}`}
          action={() => executeMutation(mutation, { id: profile.id })}
        >
          {label}
        </ActionButton>
      ))}
    </>
  );

  return (
    <div className="stack page">
      <Card title={messages.friends}>
        <InlineForm label={messages.username} submitLabel={messages.addFriend} action={requestFriend} />
        <PagedList
          query={RECEIVED_REQUESTS}
          getConnection={(data) => data.me?.friendRequests}
          renderRow={(profile) =>
            renderRow(profile, { [messages.accept]: ACCEPT, [messages.decline]: REMOVE }, messages.requestReceived)
          }
        />
        <PagedList
          query={SENT_REQUESTS}
          getConnection={(data) => data.me?.sentFriendRequests}
          renderRow={(profile) => renderRow(profile, { [messages.withdraw]: REMOVE }, messages.requestSent)}
        />
        <PagedList
          query={FRIENDS}
          emptyText={messages.noFriends}
          getConnection={(data) => data.me?.friends}
          renderRow={(profile) => renderRow(profile, { [messages.unfriend]: REMOVE })}
        />
      </Card>
    </div>
  );
}
