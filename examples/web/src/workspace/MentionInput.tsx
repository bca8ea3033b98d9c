import { skipToken, useQuery } from '@apollo/client/react';
import { useEffect, useId, useRef, useState } from 'react';
import { graphql } from '../gql';
import { useMessages } from '../i18n';
import { Person } from '../ui/Person';
import { useSuggestions } from '../ui/useSuggestions';

const MENTIONS = graphql(`
  query Mentions($teamId: ID!, $matching: String!) {
    team(id: $teamId) { id members(first: 5, matching: $matching) { nodes { ...PersonFields } } }
  }
`);

// An @ or a full-width ＠ that is not part of an email address, and up to four words that end at the caret.
// Display names have spaces, and pinyin input methods put one between syllables.
const MENTION_PATTERN = /(?<![\w.])[@＠]((?:[^\s@＠]{1,32}[^\S\n]){0,3}[^\s@＠]{1,32})?$/;

type Props = { teamId: string; text: string; onChange: (text: string) => void };

export function MentionInput({ teamId, text, onChange }: Props) {
  const messages = useMessages();
  const textareaId = useId();
  const textareaRef = useRef<HTMLTextAreaElement>(null);
  const [caretIndex, setCaretIndex] = useState(0);
  const mention = MENTION_PATTERN.exec(text.slice(0, caretIndex));
  const matching = (mention?.[1] ?? '').replaceAll(/\s/g, ' ');
  const { data, previousData, error } = useQuery(
    MENTIONS,
    mention ? { variables: { teamId, matching }, fetchPolicy: 'no-cache', context: { shouldRetry: false } } : skipToken,
  );

  // Unlike autoFocus, this leaves the focus in a field that the user typed in while the document loaded.
  useEffect(() => {
    const { activeElement } = document;
    if (!(activeElement instanceof HTMLInputElement && activeElement.value)) textareaRef.current!.focus();
  }, []);

  function replaceText(startIndex: number, endIndex: number, replacement: string) {
    textareaRef.current!.setRangeText(replacement, startIndex, endIndex, 'end');
    reportChange(textareaRef.current!);
  }

  function insertMention(username: string) {
    replaceText(mention!.index, text[caretIndex] === ' ' ? caretIndex + 1 : caretIndex, `@${username} `);
  }

  function reportChange(textarea: HTMLTextAreaElement) {
    setCaretIndex(textarea.selectionEnd);
    onChange(textarea.value);
  }

  // Words after a space are usually prose, as in "@ann thanks". They get no list, and Enter stays
  // a line break, until a response shows that they match a name.
  const isStale = mention !== null && !data && !error && !matching.includes(' ');
  const members = (mention && (isStale ? previousData : data)?.team?.members?.nodes) ?? [];
  const options = members.map((profile) => ({
    id: profile.id,
    content: <Person profile={profile} />,
    isDefault: true,
    onSelect: () => insertMention(profile.username),
  }));
  const { inputProps, list } = useSuggestions(options, isStale, () => replaceText(caretIndex, caretIndex, '\n'));

  return (
    <div className="combobox">
      <label htmlFor={textareaId}>{messages.text}</label>
      <textarea
        {...inputProps}
        id={textareaId}
        ref={textareaRef}
        rows={6}
        placeholder={messages.mentionHint}
        value={text}
        onChange={(event) => reportChange(event.target)}
        onSelect={(event) => setCaretIndex(event.currentTarget.selectionEnd)}
      />
      {list}
    </div>
  );
}
