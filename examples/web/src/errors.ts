import { CombinedGraphQLErrors } from '@apollo/client';
import { formatWait, type Messages } from './i18n';

type ErrorDetails = { code: string; field?: string | null; retryAfterSeconds?: number | null };

// A failure with a code from Foyer, from the backend or from the app itself.
export class AppError extends Error {
  constructor(readonly details: ErrorDetails) {
    super(details.code);
  }
}

export function getErrorDetails(error: unknown): ErrorDetails {
  if (error instanceof AppError) return error.details;
  if (CombinedGraphQLErrors.is(error)) return { code: 'INTERNAL', ...error.errors[0]?.extensions };
  // A network error, a timeout, or a proxy's error page.
  return { code: 'UNAVAILABLE' };
}

// Selects the text by code, because the servers' messages are in English and may change.
export function describeError(error: unknown, messages: Messages) {
  const { code, field, retryAfterSeconds } = getErrorDetails(error);
  if (retryAfterSeconds) return messages.retryAfter(formatWait(retryAfterSeconds));
  const textsByCode: Record<string, string> = messages.errors;
  return textsByCode[`${code}.${field}`] ?? textsByCode[code] ?? messages.errors.INTERNAL;
}
