import { useEffect, useEffectEvent, useId, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useMessages } from '../i18n';

// If no option is active, Enter selects the first one with `isDefault`.
export type Option = { id: string; content: ReactNode; isDefault: boolean; onSelect: () => void };

// Safari fires compositionend before the keydown that confirms an IME composition, so isComposing
// is false for that event and only this keyCode identifies it.
const IME_KEY_CODE = 229;

// Adds a list of suggestions to a text box, following the WAI-ARIA combobox pattern. isStale means that
// options belong to an earlier text. Enter is then deferred until the options of the current text arrive.
// If none does, or the user types first, onUnusedEnter performs the default action of that key.
export function useSuggestions(options: readonly Option[], isStale: boolean, onUnusedEnter?: () => void) {
  const messages = useMessages();
  const listId = useId();
  const listRef = useRef<HTMLUListElement>(null);
  const [state, setState] = useState<'closed' | 'open' | 'enterDeferred'>('closed');
  // Tracked by id, not by index, so that a late response cannot change which option Enter selects.
  const [activeId, setActiveId] = useState<string>();
  const isOpen = state !== 'closed' && options.length > 0;
  const activeIndex = isOpen ? options.findIndex(({ id }) => id === activeId) : -1;
  const defaultOption = options.find(({ isDefault }) => isDefault);

  function resetList(nextState: typeof state, nextActiveIndex?: number) {
    setState(nextState);
    setActiveId(nextActiveIndex === undefined ? undefined : options.at(nextActiveIndex % options.length)?.id);
  }

  function selectOption(option: Option | undefined) {
    resetList('closed');
    option?.onSelect();
  }

  const selectDefaultOption = useEffectEvent(() => {
    selectOption(defaultOption);
    if (!defaultOption) onUnusedEnter?.();
  });
  useEffect(() => {
    if (state === 'enterDeferred' && !isStale) selectDefaultOption();
  }, [state, isStale]);

  useEffect(() => {
    if (isOpen) listRef.current?.scrollIntoView({ block: 'nearest' });
  }, [isOpen, options.length]);

  function onKeyDown(event: KeyboardEvent) {
    if (state === 'enterDeferred' && (event.key.length === 1 || event.keyCode === IME_KEY_CODE)) {
      resetList('closed');
      onUnusedEnter?.();
    }
    // During IME composition, these keys navigate its candidate list.
    if (event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE) return;
    const { key } = event;
    if (key === 'Enter' && activeIndex >= 0) selectOption(options[activeIndex]);
    else if (key === 'Enter' && state !== 'closed' && isStale) resetList('enterDeferred');
    else if (key === 'Enter' && isOpen) selectOption(defaultOption);
    else if (key === 'ArrowDown' && isOpen) resetList('open', activeIndex + 1);
    else if (key === 'ArrowUp' && isOpen) resetList('open', Math.max(activeIndex, 0) - 1);
    else if (key === 'Escape' && state !== 'closed') resetList('closed');
    else return;
    event.preventDefault();
  }

  const openList = () => resetList('open');
  const inputProps = {
    'aria-autocomplete': 'list',
    'aria-controls': listId,
    'aria-activedescendant': activeIndex < 0 ? undefined : listId + activeIndex,
    onFocus: openList,
    onClick: openList,
    onInput: openList,
    onBlur: () => resetList('closed'),
    onKeyDown,
  } as const;

  // mousedown must not blur the text box, which would close the list before the click event.
  const list = (
    <ul
      id={listId}
      ref={listRef}
      role="listbox"
      aria-label={messages.suggestions}
      hidden={!isOpen}
      onMouseDown={(event) => event.preventDefault()}
    >
      {options.map((option, index) => (
        <li
          key={option.id}
          id={listId + index}
          role="option"
          aria-selected={index === activeIndex}
          onClick={() => selectOption(option)}
        >
          {option.content}
        </li>
      ))}
    </ul>
  );
  return { inputProps, list, isOpen };
}
