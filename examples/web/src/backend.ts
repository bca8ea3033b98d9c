// The HTTP API of examples/backend, which owns the teams and the documents.
import { useId } from 'react';
import useSWR from 'swr';
import { REQUEST_TIMEOUT_MS } from './client';
import { AppError } from './errors';
import { graphql } from './gql';
import { POLL_INTERVAL_MS } from './refresh';
import { executeMutation } from './requests';

const CREATE_ACCESS_TOKEN = graphql(`
  mutation CreateAccessToken { result: createAccessToken { accessToken errors { ...ErrorFields } } }
`);

export type DocumentSummary = { id: string; teamId: string; title: string };
export type DocumentContent = { title: string; text: string };

export const buildTeamPath = (...segments: string[]) => `/api/teams/${segments.map(encodeURIComponent).join('/')}`;

export async function callBackend(method: 'GET' | 'PUT' | 'DELETE', path: string, body?: object) {
  // One JWT per call costs a round trip, but cannot be expired or belong to a previous user.
  const { accessToken } = await executeMutation(CREATE_ACCESS_TOKEN, {});
  const response = await fetch(path, {
    method,
    headers: { Authorization: `Bearer ${accessToken}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (!response.ok) throw new AppError(await response.json());
  return response.status === 204 ? undefined : response.json();
}

// Reads and polls path. SWR discards out-of-order responses. The cache key is unique to the mounted
// component, which therefore never gets an outdated document, or one that another user loaded.
export function useBackend<Data>(path: string) {
  return useSWR<Data, unknown>([path, useId()], () => callBackend('GET', path), {
    refreshInterval: POLL_INTERVAL_MS,
    dedupingInterval: 0,
    // SWR's default backoff grows to over 20 minutes.
    onErrorRetry: (_error, _key, _config, revalidate) => void setTimeout(revalidate, POLL_INTERVAL_MS),
  });
}
