import { mutate } from 'swr';
import { refetchQueries } from './client';

// For data that has no subscription, such as teams, friend requests and sessions.
export const POLL_INTERVAL_MS = 10_000;

// Refetches everything on the screen, from Foyer and from the backend.
export function refreshData() {
  refetchQueries();
  void mutate(() => true);
}
