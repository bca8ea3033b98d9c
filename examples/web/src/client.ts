// Apollo Client for Foyer, in cookie mode. This file depends only on cache.ts.
import { ApolloClient, ApolloLink, HttpLink, makeVar } from '@apollo/client';
import { GraphQLWsLink } from '@apollo/client/link/subscriptions';
import { createClient } from 'graphql-ws';
import { defer, finalize, mergeMap, of, retry, tap, timeout, timer, type Observable } from 'rxjs';
import { createCache } from './cache';

export const REQUEST_TIMEOUT_MS = 15_000;
const UNAUTHENTICATED_CLOSE_CODE = 4401;
const uri = `${import.meta.env.VITE_FOYER_URL ?? `http://${location.hostname}:8080`}/graphql`;

// True while a query has failed and is being retried.
export const isRetryingVar = makeVar(false);
const retryingOperations = new Set<ApolloLink.Operation>();

// Exponential backoff with jitter.
const getRetryDelayMs = (retryCount: number) => Math.min(500 * 2 ** retryCount, 5000) * (0.5 + Math.random());

// Retries a query until Foyer responds, unless its context has `shouldRetry: false`.
// A mutation is never retried, because one that timed out may have taken effect.
const retryLink = new ApolloLink((operation, forward) => {
  if (operation.operationType !== 'query' || operation.getContext().shouldRetry === false) return forward(operation);
  return defer(() => forward(operation)).pipe(
    tap(({ errors }) => {
      if (errors?.some(({ extensions }) => extensions?.code === 'UNAVAILABLE')) throw new Error('Foyer is unavailable');
    }),
    retry({
      delay(_error, retryCount) {
        retryingOperations.add(operation);
        isRetryingVar(true);
        return timer(getRetryDelayMs(retryCount));
      },
    }),
    finalize(() => {
      retryingOperations.delete(operation);
      isRetryingVar(retryingOperations.size > 0);
    }),
  );
});

// Apollo writes responses to the cache in the order of arrival. So that an older result never
// overwrites a newer one, this link resends a query if a later one of the same name has completed.
let requestCount = 0;
const lastCompletedIndexes = new Map<string | undefined, number>();
const orderLink = new ApolloLink(function sendInOrder(operation, forward): Observable<ApolloLink.Result> {
  if (operation.operationType !== 'query') return forward(operation);
  const index = ++requestCount;
  return forward(operation).pipe(
    mergeMap((result) => {
      if (index < (lastCompletedIndexes.get(operation.operationName) ?? 0)) return sendInOrder(operation, forward);
      lastCompletedIndexes.set(operation.operationName, index);
      return of(result);
    }),
  );
});

const timeoutLink = new ApolloLink((operation, forward) => forward(operation).pipe(timeout(REQUEST_TIMEOUT_MS)));

// The WebSocket authenticates with the cookie. It is open only while a subscription is active.
const socket = createClient({
  url: uri.replace(/^http/, 'ws'),
  connectionAckWaitTimeout: REQUEST_TIMEOUT_MS,
  retryAttempts: Infinity,
  retryWait: (retryCount) => new Promise((resolve) => setTimeout(resolve, getRetryDelayMs(retryCount))),
  shouldRetry: () => true,
  on: {
    // Foyer does not replay events, so refetch once the subscriptions are active. The timer
    // sends the ping after their subscribe messages, and Foyer answers messages in order.
    connected: (webSocket) => void setTimeout(() => (webSocket as WebSocket).send(JSON.stringify({ type: 'ping' }))),
    pong(isReceived) {
      if (isReceived) refetchQueries();
    },
    closed(event) {
      if ((event as CloseEvent).code === UNAUTHENTICATED_CLOSE_CODE) resetSession();
    },
  },
});

export const client = new ApolloClient({
  link: ApolloLink.split(
    ({ operationType }) => operationType === 'subscription',
    new GraphQLWsLink(socket),
    ApolloLink.from([retryLink, orderLink, timeoutLink, new HttpLink({ uri, credentials: 'include' })]),
  ),
  cache: createCache(),
  // A refetch triggered by an event must not reuse an in-flight request that started before the event.
  queryDeduplication: false,
});

// Each query reports its own error, so the promise of a refetch of all queries needs no handling.
const ignoreError = () => {};

export function refetchQueries() {
  client.refetchObservableQueries().catch(ignoreError);
}

// Call this whenever the session changes, so that no user sees another's data.
export function resetSession() {
  client.resetStore().catch(ignoreError);
}
