// Writes to the user's history.
import { buildTeamPath, callBackend, type DocumentContent, type DocumentSummary } from '../backend';
import { getErrorDetails } from '../errors';
import { graphql } from '../gql';
import { refreshData } from '../refresh';
import { executeMutation } from '../requests';

const RECORD_OPERATION = graphql(`
  mutation RecordOperation($input: RecordOperationInput!) {
    result: recordOperation(input: $input) { errors { ...ErrorFields } }
  }
`);
const REMOVE_ENTRY = graphql(`
  mutation RemoveEntry($documentId: ID!) {
    result: removeHistoryEntry(documentId: $documentId) { errors { ...ErrorFields } }
  }
`);

export const removeEntry = (documentId: string) => executeMutation(REMOVE_ENTRY, { documentId });

// With teamId, the entry follows the backend's renames, and is deleted when the user leaves the team.
export async function recordOperation(operation: 'view' | 'edit', { id, teamId, title }: DocumentSummary) {
  await executeMutation(RECORD_OPERATION, { input: { documentId: id, teamId, operation, title } });
  refreshData();

  // A rename or deletion since title was read has missed the new entry, so read the document again.
  try {
    const current: DocumentContent = await callBackend('GET', buildTeamPath(teamId, 'documents', id));
    if (current.title !== title) await recordOperation(operation, { id, teamId, title: current.title });
  } catch (error) {
    if (getErrorDetails(error).code !== 'NOT_FOUND') throw error;
    await removeEntry(id);
    refreshData();
  }
}
