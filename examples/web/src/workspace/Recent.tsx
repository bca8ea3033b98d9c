import { graphql } from '../gql';
import { formatTime, useMessages } from '../i18n';
import { buildHref } from '../route';
import { ActionButton } from '../ui/actions';
import { Card } from '../ui/Card';
import { PagedList } from '../ui/PagedList';
import { removeEntry } from './history';

const RECENT = graphql(`
  query Recent($first: Int!, $after: String) {
    me {
      id
      history(first: $first, after: $after) {
        nodes { id documentId teamId title operation operatedAt }
        pageInfo { ...PageFields }
      }
    }
  }
`);

// App.tsx refetches this list on each historyChanged event, which includes renames and deletions.
export function Recent() {
  const messages = useMessages();
  return (
    <Card title={messages.recent}>
      <PagedList
        query={RECENT}
        pageSize={10}
        emptyText={messages.noRecent}
        getConnection={(data) => data.me?.history}
        renderRow={({ documentId, teamId, title, operation, operatedAt }) => (
          <>
            <a href={teamId ? buildHref({ teamId, documentId }) : undefined}>
              <b>{title ?? documentId}</b>
              <small>
                {operation === 'edit' ? messages.edited : messages.viewed} {formatTime(operatedAt)}
              </small>
            </a>
            <ActionButton
              aria-label={`${messages.remove} ${title ?? documentId}`}
              action={() => removeEntry(documentId)}
            >
              {messages.remove}
            </ActionButton>
          </>
        )}
      />
    </Card>
  );
}
