// The controls of a form. Each finds its label, help and error by its name.
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { useField } from "./form.js";

interface FieldProps<Value> {
  name: string;
  value: Value;
  onChange: (value: Value) => void;
  /** Follows the help. */
  note?: ComponentChildren;
}

interface ControlProps {
  id: string;
  name: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

/** Names, ids and scripts are not prose. */
const VERBATIM = { autocapitalize: "off", autocomplete: "off", spellcheck: false } as const;

export function FieldErrorText({ name }: { name: string }) {
  const { error } = useField(name);
  if (error === undefined) return null;
  return (
    <p class="field-error" role="alert">
      {error.message} {error.link && <a href={error.link.href}>{error.link.text}</a>}
    </p>
  );
}

export function Field({
  name,
  note,
  children,
}: {
  name: string;
  note?: ComponentChildren;
  children: (control: ControlProps) => ComponentChildren;
}) {
  const id = useId();
  const { label, help, error } = useField(name);
  return (
    <div class={error ? "field invalid" : "field"}>
      <label for={id}>{label}</label>
      {children({ id, name, "aria-describedby": `${id}-about`, "aria-invalid": error !== undefined })}
      <div id={`${id}-about`}>
        <FieldErrorText name={name} />
        <p class="fine">
          {help} {note}
        </p>
      </div>
    </div>
  );
}

/** With `rows`, it takes several lines. */
export function TextField({ name, value, onChange, note, rows }: FieldProps<string> & { rows?: number }) {
  const { placeholder } = useField(name);
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value);
  const shared = { ...VERBATIM, placeholder, value, onInput };
  return (
    <Field name={name} note={note}>
      {(control) =>
        rows === undefined ? <input {...control} {...shared} /> : <textarea {...control} {...shared} rows={rows} />
      }
    </Field>
  );
}

/** With a placeholder, it can also be left empty. */
export function ChoiceField({
  name,
  value,
  onChange,
  note,
  choices,
}: FieldProps<string> & { choices: readonly string[] }) {
  const { placeholder } = useField(name);
  return (
    <Field name={name} note={note}>
      {(control) => (
        <select {...control} value={value} onInput={({ currentTarget }) => onChange(currentTarget.value)}>
          {placeholder !== undefined && <option value="">{placeholder}</option>}
          {choices.map((choice) => (
            <option value={choice}>{choice}</option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckboxField({ name, value, onChange, note }: FieldProps<boolean>) {
  return (
    <Field name={name} note={note}>
      {(control) => (
        <input
          {...control}
          type="checkbox"
          checked={value}
          onInput={({ currentTarget }) => onChange(currentTarget.checked)}
        />
      )}
    </Field>
  );
}
