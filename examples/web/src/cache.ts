// Apollo Client's cache policies for Foyer. This file depends on nothing else in the app.
import { InMemoryCache, type FieldPolicy, type Reference } from '@apollo/client';

type Page = {
  nodes?: readonly Reference[];
  edges?: readonly { node: Reference }[];
  pageInfo?: { endCursor?: string | null };
};

// Caches one list per combination of filterArguments. A page without `after` replaces the list, and a
// page with `after` extends it. A paginated query must select `pageInfo { endCursor }`.
function createPaginationPolicy(...filterArguments: string[]): FieldPolicy<Page | null> {
  return {
    keyArgs: filterArguments,
    merge(existing, incoming, { args, readField }) {
      if (!existing || !incoming || !args?.after) return incoming;
      // The page was requested twice, or a refetch replaced the list while the page was in flight.
      if (args.after !== existing.pageInfo?.endCursor) return existing;

      // An item whose sort key changed between two requests can be on both pages.
      function appendUnique<Item>(
        head: readonly Item[] = [],
        tail: readonly Item[],
        getNode: (item: Item) => Reference,
      ) {
        return [...new Map([...head, ...tail].map((item) => [readField('id', getNode(item)), item])).values()];
      }
      const merged = { ...incoming };
      if (incoming.nodes) merged.nodes = appendUnique(existing.nodes, incoming.nodes, (node) => node);
      if (incoming.edges) merged.edges = appendUnique(existing.edges, incoming.edges, (edge) => edge.node);
      return merged;
    },
  };
}

// Objects are normalized by `id`, so always select it.
export function createCache() {
  return new InMemoryCache({
    typePolicies: {
      Account: {
        fields: {
          history: createPaginationPolicy('operation', 'matching', 'teamId'),
          friends: createPaginationPolicy('online', 'matching'),
          friendRequests: createPaginationPolicy(),
          sentFriendRequests: createPaginationPolicy(),
          blocked: createPaginationPolicy(),
          passkeys: { merge: false },
          sessions: { merge: false },
          teams: { merge: false },
        },
      },
      Team: { fields: { members: createPaginationPolicy('online', 'matching') } },
      // Not normalized by termId, because `match` and `highlights` depend on the prefix.
      Suggestion: { keyFields: false },
    },
  });
}
