import { buildTeamPath, callBackend } from '../backend';
import { graphql } from '../gql';
import { useMessages } from '../i18n';
import { usePresence } from '../presence';
import { findAccountId } from '../requests';
import { navigateTo } from '../route';
import { ActionButton } from '../ui/actions';
import { Card } from '../ui/Card';
import { InlineForm } from '../ui/fields';
import { PagedList } from '../ui/PagedList';
import { Person } from '../ui/Person';
import type { Team } from '../viewer';

const MEMBERS = graphql(`
  query Members($teamId: ID!, $first: Int!, $after: String) {
    team(id: $teamId) {
      id
      members(first: $first, after: $after) { nodes { ...PersonFields online } pageInfo { ...PageFields } }
    }
  }
`);

// Reads the members from Foyer, and changes them through the backend, which enforces the roles.
export function Members({ team, myId }: { team: Team; myId: string }) {
  const messages = useMessages();
  const isOwner = team.role === 'owner';
  usePresence(team.id);

  const addMember = async (username: string) =>
    callBackend('PUT', buildTeamPath(team.id, 'members', await findAccountId(username)));
  const removeMember = (accountId: string) => callBackend('DELETE', buildTeamPath(team.id, 'members', accountId));

  async function leaveTeam() {
    if (!confirm(messages.confirmLeave)) return;
    await removeMember(myId);
    navigateTo({});
  }

  return (
    <Card title={messages.members}>
      {isOwner && <InlineForm label={messages.username} submitLabel={messages.add} action={addMember} />}
      <PagedList
        query={MEMBERS}
        teamId={team.id}
        getConnection={(data) => data.team?.members}
        renderRow={(profile) => (
          <>
            <Person profile={profile} />
            {isOwner && profile.id !== myId && (
              <ActionButton
                aria-label={`${messages.remove} ${profile.username}`}
                action={() => removeMember(profile.id)}
              >
                {messages.remove}
              </ActionButton>
            )}
            {!isOwner && profile.id === myId && <ActionButton action={leaveTeam}>{messages.leave}</ActionButton>}
          </>
        )}
      />
    </Card>
  );
}
