// Requests to Foyer for event handlers. Each resolves to its result, or rejects within the timeout.
import type { OperationVariables, TypedDocumentNode } from '@apollo/client';
import { client } from './client';
import { AppError } from './errors';
import { graphql } from './gql';
import type { ErrorFieldsFragment } from './gql/graphql';

graphql(`fragment ErrorFields on UserError { code field retryAfterSeconds }`);
const FIND_PROFILE = graphql(`query FindProfile($username: String!) { profile(username: $username) { id } }`);

type Payload = { errors: ErrorFieldsFragment[]; challenge?: string | null };

// Sends a mutation whose field has the alias `result`, and throws the first of the payload's errors.
// A payload with a `challenge` is returned instead, because the sign-in continues with it.
export async function executeMutation<Result extends Payload, Variables extends OperationVariables>(
  mutation: TypedDocumentNode<{ result: Result }, Variables>,
  variables: NoInfer<Variables>,
) {
  const { result } = (await client.mutate({ mutation, variables, fetchPolicy: 'no-cache' })).data!;
  if (result.errors[0] && !result.challenge) throw new AppError(result.errors[0]);
  return result;
}

export async function queryOnce<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
) {
  return (await client.query({ query, variables, fetchPolicy: 'network-only', context: { shouldRetry: false } })).data!;
}

export async function findAccountId(username: string) {
  const { profile } = await queryOnce(FIND_PROFILE, { username: username.trim() });
  if (!profile) throw new AppError({ code: 'NOT_FOUND', field: 'username' });
  return profile.id;
}
