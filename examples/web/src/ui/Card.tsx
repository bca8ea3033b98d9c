import { useId, type ReactNode } from 'react';
import { ErrorScope } from './actions';

export function Card({ title, error, children }: { title: string; error?: unknown; children: ReactNode }) {
  const headingId = useId();
  return (
    <section className="card" aria-labelledby={headingId}>
      <h2 id={headingId}>{title}</h2>
      <ErrorScope queryError={error}>{children}</ErrorScope>
    </section>
  );
}
