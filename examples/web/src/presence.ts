import { useSubscription } from '@apollo/client/react';
import { refetchQueries } from './client';
import { graphql } from './gql';

const PRESENCE_CHANGED = graphql(`
  subscription PresenceChanged($teamId: ID) { presenceChanged(teamId: $teamId) { id online } }
`);

// Keeps Profile.online current in the normalized cache, for a team's members or, without teamId, for friends.
export function usePresence(teamId?: string) {
  useSubscription(PRESENCE_CHANGED, {
    variables: { teamId },
    ignoreResults: true,
    // `online` is null for someone who is no longer a member or a friend.
    onData: ({ data: { data } }) => data?.presenceChanged.online === null && refetchQueries(),
    // The subscription ends with NOT_FOUND when the user is removed from the team.
    onError: refetchQueries,
  });
}
