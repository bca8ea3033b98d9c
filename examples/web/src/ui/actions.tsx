// Every change that the user makes runs through useAction.
import { makeVar } from '@apollo/client';
import { useReactiveVar } from '@apollo/client/react';
import { createContext, use, useId, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { describeError } from '../errors';
import { useMessages } from '../i18n';
import { refreshData } from '../refresh';

// The error of the last action. The next action or navigation clears it.
const failureVar = makeVar<{ scopeId: string; error: unknown } | null>(null);
export const clearActionError = () => void failureVar(null);
addEventListener('hashchange', clearActionError);

const ScopeContext = createContext('');

// Shows queryError, or the error of an action that one of its children started.
export function ErrorScope({ queryError, children }: { queryError?: unknown; children?: ReactNode }) {
  const messages = useMessages();
  const scopeId = useId();
  const failure = useReactiveVar(failureVar);
  const error = failure?.scopeId === scopeId ? failure.error : queryError;
  return (
    <ScopeContext value={scopeId}>
      {children}
      {error != null && (
        <p role="alert" className="error">
          {describeError(error, messages)}
        </p>
      )}
    </ScopeContext>
  );
}

// runAction ignores calls while an action is pending. It then refetches, so that the result
// shows without a WebSocket, and also after an error, because a timed-out write may have succeeded.
function useAction() {
  const scopeId = use(ScopeContext);
  const [isPending, setIsPending] = useState(false);
  const isPendingRef = useRef(false); // State would be stale for a second event before the next render.

  async function runAction(action: () => Promise<unknown>) {
    if (isPendingRef.current) return;
    setIsPending((isPendingRef.current = true));
    clearActionError();
    await action().catch((error: unknown) => failureVar({ scopeId, error }));
    setIsPending((isPendingRef.current = false));
    refreshData();
  }
  return { runAction, isPending };
}

// Uses aria-disabled, because a `disabled` button loses the focus.
export function ActionButton({ action, ...props }: { action: () => Promise<unknown> } & ComponentProps<'button'>) {
  const { runAction, isPending } = useAction();
  return <button type="button" aria-disabled={isPending} onClick={() => runAction(action)} {...props} />;
}

export type GetField = (name: string) => string;
type FormProps = {
  action: (getField: GetField, form: HTMLFormElement) => Promise<unknown>;
  submitLabel: string;
  className?: string;
  children: ReactNode;
  footer?: ReactNode;
};

export function ActionForm({ action, submitLabel, className, children, footer }: FormProps) {
  const { runAction, isPending } = useAction();
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const fields = new FormData(form);
        void runAction(() => action((name) => String(fields.get(name) ?? ''), form));
      }}
    >
      {children}
      <div className="buttons">
        <button className="primary" aria-disabled={isPending}>
          {submitLabel}
        </button>
        {footer}
      </div>
    </form>
  );
}
