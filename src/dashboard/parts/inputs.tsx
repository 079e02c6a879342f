// Controls that keep their own value, for dialogs and filters. The forms whose values a page keeps are in forms/.
import { useEffect, useRef } from "preact/hooks";

const TYPING_PAUSE_MS = 250;

/** Gives what was typed into a form's field, without padding. Empty for a box that is not ticked. */
export type ReadField = (name: string) => string;

/** A submit handler that keeps the page where it is. */
export function handleSubmit(take: (readField: ReadField, form: HTMLFormElement) => unknown) {
  return (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    take((name) => ((data.get(name) ?? "") as string).trim(), event.currentTarget);
  };
}

interface SearchProps {
  label: string;
  value: string;
  onSearch: (value: string) => void;
  /** The id of a datalist. */
  list?: string;
}

/** A filter that applies when the typing pauses. */
export function Search({ label, value, onSearch, list }: SearchProps) {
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

export function StatusOptions() {
  return (
    <>
      <option value="SUCCESS">Success</option>
      <option value="FAILURE">Failure</option>
      <option value="PROGRESS">Progress</option>
    </>
  );
}
