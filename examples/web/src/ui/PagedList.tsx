import type { TypedDocumentNode } from '@apollo/client';
import { useQuery } from '@apollo/client/react';
import { useEffect, useState, type ReactNode } from 'react';
import { client } from '../client';
import { graphql } from '../gql';
import type { PageFieldsFragment } from '../gql/graphql';
import { useMessages } from '../i18n';
import { POLL_INTERVAL_MS } from '../refresh';
import { ErrorScope } from './actions';

graphql(`fragment PageFields on PageInfo { hasNextPage endCursor }`);

const MAX_PAGE_SIZE = 100;

type Connection<Node> = { nodes: Node[]; pageInfo: PageFieldsFragment };
type Props<Data, Node> = {
  // Takes the variables `first` and `after`, and `teamId` if that prop is set.
  query: TypedDocumentNode<Data, any>;
  teamId?: string;
  getConnection: (data: Data) => Connection<Node> | null | undefined;
  renderRow: (node: Node) => ReactNode;
  pageSize?: number;
  emptyText?: string;
};

// Shows the first rowCount rows of a connection. "Show more" raises rowCount, and an effect fetches
// pages until the cached list is that long. So the list also keeps its length after a refetch.
export function PagedList<Data, Node extends { id: string }>(props: Props<Data, Node>) {
  const { query, teamId, getConnection, renderRow, pageSize = 20, emptyText } = props;
  const messages = useMessages();
  const [rowCount, setRowCount] = useState(pageSize);
  const [pageError, setPageError] = useState<unknown>();
  const { data, loading, error } = useQuery(query, {
    variables: { teamId, first: Math.min(rowCount, MAX_PAGE_SIZE) },
    fetchPolicy: 'cache-and-network',
    nextFetchPolicy: () => 'cache-first', // A change of `first` must not refetch the first page.
    pollInterval: POLL_INTERVAL_MS,
  });
  const cached = data ? getConnection(data as Data) : undefined;
  const missingCount = cached?.pageInfo.hasNextPage ? Math.max(rowCount - cached.nodes.length, 0) : 0;
  const after = cached?.pageInfo.endCursor;

  useEffect(() => {
    setPageError(undefined);
    if (missingCount === 0 || loading) return;
    const variables = { teamId, after, first: Math.min(missingCount, MAX_PAGE_SIZE) };
    client.query({ query, variables, fetchPolicy: 'network-only' }).catch(setPageError);
  }, [query, teamId, after, missingCount, loading]);

  // The previous rows stay on the screen while pages are missing, which preserves the scroll position.
  const [displayed, setDisplayed] = useState(cached);
  if (cached && cached !== displayed && missingCount === 0) setDisplayed(cached);
  const rows = displayed?.nodes.slice(0, rowCount);

  return (
    <>
      {rows?.length === 0 && emptyText && <p className="hint">{emptyText}</p>}
      <ul className="rows">
        {rows?.map((node) => (
          <li key={node.id}>{renderRow(node)}</li>
        ))}
      </ul>
      {rows && (displayed!.pageInfo.hasNextPage || displayed!.nodes.length > rowCount) && (
        <button aria-disabled={missingCount > 0} onClick={() => setRowCount(rows.length + pageSize)}>
          {messages.showMore}
        </button>
      )}
      <ErrorScope queryError={error ?? pageError} />
    </>
  );
}
