import type { ComponentProps } from 'react';
import { ActionForm } from './actions';

export function Field({ label, ...props }: { label: string } & ComponentProps<'input'>) {
  return (
    <label>
      {label}
      <input required {...props} />
    </label>
  );
}

type InlineFormProps = { label: string; submitLabel: string; action: (value: string) => Promise<unknown> };

// A form with one text box, which is cleared when action succeeds unless the user has typed on.
export function InlineForm({ label, submitLabel, action }: InlineFormProps) {
  return (
    <ActionForm
      className="inline"
      submitLabel={submitLabel}
      action={async (getField, form) => {
        await action(getField('value'));
        if (new FormData(form).get('value') === getField('value')) form.reset();
      }}
    >
      <input name="value" aria-label={label} placeholder={label} autoComplete="off" maxLength={256} required />
    </ActionForm>
  );
}
