import { useEffect, useEffectEvent } from 'react';
import { buildTeamPath, callBackend, useBackend, type DocumentContent } from '../backend';
import { getErrorDetails } from '../errors';
import { useMessages } from '../i18n';
import { buildHref, navigateTo } from '../route';
import { ActionButton, ActionForm } from '../ui/actions';
import { Card } from '../ui/Card';
import { Field } from '../ui/fields';
import { useDraft } from './drafts';
import { recordOperation } from './history';
import { MentionInput } from './MentionInput';

type Props = { accountId: string; teamId: string; documentId: string };

export function Editor({ accountId, teamId, documentId }: Props) {
  const messages = useMessages();
  const path = buildTeamPath(teamId, 'documents', documentId);
  const { data: stored, error, mutate: setStored } = useBackend<DocumentContent>(path);
  const { draft, updateDraft, discardDraft } = useDraft(accountId, documentId);
  const isDeleted = getErrorDetails(error).code === 'NOT_FOUND';
  // The draft of a deleted document stays visible, so that it can be copied or saved again.
  const content = (isDeleted ? draft : stored) && { title: stored?.title ?? '', text: stored?.text ?? '', ...draft };

  function addToHistory(operation: 'view' | 'edit', title: string) {
    recordOperation(operation, { id: documentId, teamId, title }).catch(console.warn);
  }

  const isLoaded = stored !== undefined;
  const recordView = useEffectEvent(() => addToHistory('view', stored!.title));
  useEffect(() => {
    if (isLoaded) recordView();
  }, [isLoaded]);

  async function saveDocument() {
    const saved: DocumentContent = await callBackend('PUT', path, content);
    await setStored(saved, { revalidate: false });
    discardDraft();
    addToHistory('edit', saved.title);
  }

  async function deleteDocument() {
    if (!confirm(messages.confirmDelete(content!.title))) return;
    await callBackend('DELETE', path);
    discardDraft();
    navigateTo({ teamId });
  }

  const footer = (
    <>
      <small role="status">{draft ? messages.unsaved : messages.saved}</small>
      <ActionButton className="danger" action={deleteDocument}>
        {messages.delete}
      </ActionButton>
    </>
  );
  return (
    <Card title={messages.document} error={error}>
      <a className="corner" href={buildHref({ teamId })}>
        {messages.allDocuments}
      </a>
      {content && (
        <ActionForm action={saveDocument} submitLabel={messages.save} footer={footer}>
          <Field
            label={messages.title}
            value={content.title}
            maxLength={256}
            onChange={(event) => updateDraft({ title: event.target.value })}
          />
          <MentionInput teamId={teamId} text={content.text} onChange={(text) => updateDraft({ text })} />
        </ActionForm>
      )}
    </Card>
  );
}
