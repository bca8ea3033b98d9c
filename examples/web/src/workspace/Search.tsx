import { useQuery } from '@apollo/client/react';
import { useState, type ReactNode } from 'react';
import { refetchQueries } from '../client';
import { graphql } from '../gql';
import type { SuggestionFieldsFragment } from '../gql/graphql';
import { useMessages } from '../i18n';
import { executeMutation } from '../requests';
import { navigateTo } from '../route';
import { ErrorScope } from '../ui/actions';
import { useSuggestions } from '../ui/useSuggestions';
import type { Team } from '../viewer';

graphql(`fragment SuggestionFields on Suggestion { termId teamId text recent highlights { start length } }`);

// Without `teamIds`, Foyer searches all of the caller's teams, and no others.
const SUGGESTIONS = graphql(`
  query Suggestions($prefix: String!, $isEmpty: Boolean!) {
    complete(collection: "documents", prefix: $prefix, limit: 6, personalize: true) @skip(if: $isEmpty) {
      ...SuggestionFields
    }
    me @include(if: $isEmpty) { id recentPicks(collection: "documents", limit: 6) { ...SuggestionFields } }
  }
`);
const RECORD_PICK = graphql(`
  mutation RecordPick($teamId: ID!, $termId: ID!) {
    result: recordPick(collection: "documents", teamId: $teamId, termId: $termId) { errors { ...ErrorFields } }
  }
`);

export function Search({ teams }: { teams: Team[] }) {
  const messages = useMessages();
  const [prefix, setPrefix] = useState('');
  const trimmedPrefix = prefix.trim().toLowerCase();
  // `data` belongs to the latest variables, and is undefined until their response arrives.
  const { data, previousData, error } = useQuery(SUGGESTIONS, {
    variables: { prefix, isEmpty: trimmedPrefix === '' },
    fetchPolicy: 'no-cache',
  });
  const displayed = error ? undefined : (data ?? previousData);
  const suggestions = displayed?.complete ?? displayed?.me?.recentPicks ?? [];
  // Recent picks are ranked above an exact match, but Enter prefers the exact match.
  const bestMatch = data?.complete?.find(({ text }) => text.toLowerCase() === trimmedPrefix) ?? data?.complete?.[0];

  function pickDocument(teamId: string, termId: string) {
    setPrefix('');
    navigateTo({ teamId, documentId: termId });
    executeMutation(RECORD_PICK, { teamId, termId }).then(refetchQueries, console.warn);
  }

  const options = suggestions.map((suggestion) => {
    const notes = [suggestion.recent && messages.recentPick, teams.find(({ id }) => id === suggestion.teamId)?.name];
    return {
      id: suggestion.termId,
      content: (
        <>
          <span>{renderHighlights(suggestion)}</span>
          <small>{notes.filter(Boolean).join(' · ')}</small>
        </>
      ),
      isDefault: suggestion === bestMatch,
      onSelect: () => pickDocument(suggestion.teamId!, suggestion.termId),
    };
  });
  const { inputProps, list, isOpen } = useSuggestions(options, !data && !error);

  return (
    <search className="combobox">
      <input
        {...inputProps}
        role="combobox"
        aria-expanded={isOpen}
        aria-label={messages.search}
        placeholder={messages.search}
        autoComplete="off"
        value={prefix}
        onChange={(event) => setPrefix(event.target.value)}
      />
      {list}
      <small role="status">{displayed?.complete?.length === 0 && messages.noResults}</small>
      <ErrorScope queryError={error} />
    </search>
  );
}

function renderHighlights({ text, highlights }: SuggestionFieldsFragment) {
  const parts: ReactNode[] = [];
  let end = 0;
  for (const { start, length } of highlights) {
    parts.push(text.slice(end, start), <mark key={start}>{text.slice(start, start + length)}</mark>);
    end = start + length;
  }
  return [...parts, text.slice(end)];
}
