import { useEffect, useRef } from "preact/hooks";

const TYPING_PAUSE_MS = 250;

interface Props {
  label: string;
  value: string;
  onSearch: (value: string) => void;
  /** The id of a datalist. */
  list?: string;
}

/** A filter that applies when the typing pauses. */
export function Search({ label, value, onSearch, list }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  const typed = useRef<string>();

  // The field follows links and the Back button, but its own echo must not undo what was typed since.
  useEffect(() => {
    if (input.current !== null && value !== typed.current) input.current.value = value;
    typed.current = undefined;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function onInput({ currentTarget }: { currentTarget: HTMLInputElement }) {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      typed.current = currentTarget.value.trim();
      onSearch(typed.current);
    }, TYPING_PAUSE_MS);
  }

  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      list={list}
      autocapitalize="off"
      spellcheck={false}
      onInput={onInput}
    />
  );
}
