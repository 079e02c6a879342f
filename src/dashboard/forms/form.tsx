// A form that sends once at a time, keeps what was typed, and shows each error by the field that it is about.
import { createContext, type ComponentChildren } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable } from "../../text/sanitize.js";
import { ErrorNotice } from "../parts/errors.js";
import { showToast } from "../parts/toast.js";
import { findFieldErrors, type FieldError, type FieldTexts } from "./field-errors.js";

const FormContext = createContext<{ fields: FieldTexts; errors: readonly FieldError[] }>({ fields: {}, errors: [] });

export function useField(name: string) {
  const { fields, errors } = useContext(FormContext);
  return { label: name, ...fields[name], error: errors.find(({ field }) => field === name) };
}

interface Props {
  label: string;
  fields: FieldTexts;
  /** The text of the button that sends it. */
  submit: string;
  /** It may give an outcome to tell. `isShown` says whether the user is still on the form's page. */
  onSubmit: (isShown: () => boolean) => Promise<string | undefined>;
  /** Errors that were found while the user typed. */
  errors?: readonly FieldError[];
  /** When this changes, the last error is dropped. Otherwise an error stays until its own field is edited. */
  version?: unknown;
  /** Stands beside the button. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Form({ label, fields, submit, onSubmit, errors: known = [], version, aside, children }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const isSending = useRef(false);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  const [edited, setEdited] = useState<readonly string[]>([]);
  const refused = findFieldErrors(error, fields);
  const errors = [...known, ...refused.filter(({ field }) => !edited.includes(field))];

  useLayoutEffect(() => setError(null), [version]);
  // A field at fault may be folded away, or out of view. The fields are drawn after the form, so these wait.
  useEffect(() => {
    for (const field of form.current?.querySelectorAll(".invalid") ?? [])
      field.closest("details")?.setAttribute("open", "");
  }, [errors.map(({ field }) => field).join()]);
  useEffect(() => {
    if (error !== null) form.current?.querySelector<HTMLElement>(".invalid :is(input, textarea, select)")?.focus();
  }, [error]);

  async function send() {
    if (isSending.current) return;
    isSending.current = true;
    setBusy(true);
    setError(null);
    try {
      const outcome = await onSubmit(() => form.current !== null);
      if (outcome !== undefined) showToast(outcome);
    } catch (thrown) {
      if (form.current === null) showToast(`${submit} failed: ${printable((thrown as Error).message)}`);
      setEdited([]);
      setError(thrown as Error);
    }
    isSending.current = false;
    setBusy(false);
  }

  return (
    <form
      ref={form}
      class="form"
      aria-label={label}
      noValidate
      onInput={({ target }) => setEdited([...new Set([...edited, (target as HTMLInputElement).name])])}
      onSubmit={(event) => {
        event.preventDefault();
        void send();
      }}
    >
      <FormContext.Provider value={{ fields, errors }}>{children}</FormContext.Provider>
      {refused.length === 0 && <ErrorNotice error={error} />}
      <div class="line">
        <button class="primary" aria-disabled={busy}>
          {submit}
        </button>
        {aside}
      </div>
    </form>
  );
}

/** Fields that most people leave alone. */
export function Collapsible({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details class="folded">
      <summary>{title}</summary>
      <div class="form">{children}</div>
    </details>
  );
}
