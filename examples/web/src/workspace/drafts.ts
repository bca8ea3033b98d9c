// Unsaved edits by account and document. They are kept across navigation and an expired session, until the user signs out.
import { makeVar } from '@apollo/client';
import { useReactiveVar } from '@apollo/client/react';
import type { DocumentContent } from '../backend';

type Draft = Partial<DocumentContent>;
const draftsVar = makeVar<Record<string, Draft | undefined>>({});

export const clearDrafts = () => void draftsVar({});

addEventListener('beforeunload', (event) => {
  if (Object.values(draftsVar()).some(Boolean)) event.preventDefault();
});

export function useDraft(accountId: string, documentId: string) {
  const key = `${accountId}/${documentId}`;
  const draft = useReactiveVar(draftsVar)[key];
  const setDraft = (value: Draft | undefined) => void draftsVar({ ...draftsVar(), [key]: value });
  return {
    draft,
    updateDraft: (change: Draft) => setDraft({ ...draft, ...change }),
    // Discards this render's draft, but not one that was typed during a save.
    discardDraft: () => draftsVar()[key] === draft && setDraft(undefined),
  };
}
