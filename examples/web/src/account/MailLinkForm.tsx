import { useState } from 'react';
import { graphql } from '../gql';
import { useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { ActionForm, type GetField } from '../ui/actions';
import { Field } from '../ui/fields';

const mutationsByPurpose = {
  resetPassword: graphql(`
    mutation RequestReset($email: String!) { result: requestPasswordReset(email: $email) { errors { ...ErrorFields } } }
  `),
  verifyEmail: graphql(`
    mutation RequestVerification($email: String!) {
      result: requestEmailVerification(email: $email) { errors { ...ErrorFields } }
    }
  `),
};

// Requests a mail with a link to one of Foyer's own pages.
export function MailLinkForm({ purpose, email }: { purpose: keyof typeof mutationsByPurpose; email?: string }) {
  const messages = useMessages();
  const [isSent, setIsSent] = useState(false);

  async function requestLink(getField: GetField) {
    setIsSent(false);
    await executeMutation(mutationsByPurpose[purpose], { email: getField('email') });
    setIsSent(true);
  }

  return (
    <ActionForm action={requestLink} submitLabel={messages.sendLink}>
      <Field
        label={messages.email}
        name="email"
        type="email"
        autoComplete="email"
        defaultValue={email}
        autoFocus={!email}
      />
      <small role="status">{isSent && messages.linkSent}</small>
    </ActionForm>
  );
}
