import { buildTeamPath, callBackend, useBackend, type DocumentSummary } from '../backend';
import { useMessages } from '../i18n';
import { buildHref, navigateTo } from '../route';
import { Card } from '../ui/Card';
import { InlineForm } from '../ui/fields';
import { useCreationId } from './useCreationId';

export function Documents({ teamId }: { teamId: string }) {
  const messages = useMessages();
  const { data: documents, error } = useBackend<DocumentSummary[]>(buildTeamPath(teamId, 'documents'));
  const getDocumentId = useCreationId();

  async function createDocument(title: string) {
    const documentId = getDocumentId(title);
    // If an earlier attempt has succeeded, a colleague may have written in the document since.
    if (!documents?.some(({ id }) => id === documentId)) {
      await callBackend('PUT', buildTeamPath(teamId, 'documents', documentId), { title, text: '' });
    }
    navigateTo({ teamId, documentId });
  }

  return (
    <Card title={messages.documents} error={error}>
      <InlineForm label={messages.newDocument} submitLabel={messages.create} action={createDocument} />
      {documents?.length === 0 && <p className="hint">{messages.noDocuments}</p>}
      <ul className="rows">
        {documents?.map(({ id, title }) => (
          <li key={id}>
            <a href={buildHref({ teamId, documentId: id })}>
              <b>{title}</b>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
