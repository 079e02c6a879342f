// The fields of the userdata form: the userdata itself, pasted or as a file, and the options.
import { useState } from "preact/hooks";
import { printable } from "../../text/sanitize.js";
import { logModes, userdataEncodings, userdataFormats } from "../../userdata/vocabulary.js";
import type { FieldTexts } from "../forms/field-errors.js";
import { ChoiceField, Field, FieldErrorText, TextField } from "../forms/fields.js";
import { Collapsible } from "../forms/form.js";
import { ErrorNotice } from "../parts/errors.js";
import { formatNumber } from "../parts/text.js";
import type { ChosenFile, Input } from "./request.js";

export const userdataFields: FieldTexts = {
  text: {
    label: "Your userdata",
    placeholder: "Paste a script, a cloud-config, MIME, Ignition or PowerShell, or drop a file here.",
  },
  id: {
    label: "Machine id",
    placeholder: "The machine's host name",
    help: "Left empty, one userdata serves machines whose host names differ.",
  },
  ready: {
    label: "Ready checks",
    help: "Success waits until each holds. One a line: tcp:PORT, a URL, unit:NAME or cmd:COMMAND.",
  },
  ready_timeout: { label: "Ready timeout", placeholder: "10m", help: "How long all the checks together may take." },
  format: {
    label: "Format",
    placeholder: "By its kind",
    help: "With mime and no userdata, it waits for a plain image's boot.",
  },
  encoding: { label: "Encoding", placeholder: "None", help: "gzip fits more within a cloud's limit." },
  logs: {
    label: "Logs",
    placeholder: "live",
    help: "live sends output as it comes, and keep also keeps it after a success. failure sends only a failure's last lines.",
  },
  ignore: { label: "Modules that may fail", help: "cloud-init's modules, such as ntp, with commas between." },
  proxy: { label: "Proxy", placeholder: "The machine's own", help: "A URL for the machine's reports, or none." },
  ca: { label: "Private CA", help: "A PEM file, if the machine does not trust this server's certificate." },
};

const SAMPLE = `#!/bin/sh
set -e
waitcond-stage "saying hello"
echo "Hello from $(uname -n)"
sleep 2
waitcond-stage "finishing"
echo "All is well"
`;

/** Far more than the server takes. It keeps a disk image that was dropped by mistake out of the tab's memory. */
const FILE_LIMIT_BYTES = 8 * 1024 * 1024;

interface Props {
  input: Input;
  onChange: (changes: Partial<Input>) => void;
}

function useFileReader(onRead: (file: ChosenFile) => void) {
  const [error, setError] = useState<Error>();

  async function read(files: FileList | null | undefined) {
    const [file, second] = Array.from(files ?? []);
    if (file === undefined) return;
    if (second !== undefined) throw new Error("Choose one file at a time.");
    if (file.size > FILE_LIMIT_BYTES)
      throw new Error(`${file.name} is too large, at ${formatNumber(file.size)} bytes.`);
    const content = await file.arrayBuffer().catch(() => {
      throw new Error(`${file.name} cannot be read as a file.`);
    });
    onRead({ name: file.name, bytes: new Uint8Array(content) });
  }

  const take = (files: FileList | null | undefined) => void read(files).then(() => setError(undefined), setError);

  function onChange({ currentTarget }: { currentTarget: HTMLInputElement }) {
    take(currentTarget.files);
    // Otherwise the same file could not be chosen again after it has been edited.
    currentTarget.value = "";
  }

  return { error, take, onChange };
}

function FileChip({ file, onRemove }: { file: ChosenFile; onRemove: () => void }) {
  /** This button goes with the file, so the focus moves to where another is chosen. */
  function remove({ currentTarget }: { currentTarget: HTMLElement }) {
    currentTarget.closest(":has([type=file])")?.querySelector<HTMLElement>("[type=file]")?.focus();
    onRemove();
  }

  return (
    <p class="line chosen-file">
      <b>{printable(file.name)}</b>
      <span class="muted">{formatNumber(file.bytes.length)} bytes</span>
      <button type="button" class="last" onClick={remove}>
        Remove
      </button>
    </p>
  );
}

export function Source({ input: { text, file }, onChange }: Props) {
  const reader = useFileReader((chosen) => onChange({ file: chosen }));
  const [isOver, setOver] = useState(false);

  /** Text that is dragged goes into the field as usual. */
  function onDrag(event: DragEvent) {
    if (event.dataTransfer?.types.includes("Files") !== true) return;
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") reader.take(event.dataTransfer.files);
  }

  return (
    <div class={isOver ? "source stack over" : "source stack"} onDragOver={onDrag} onDragLeave={onDrag} onDrop={onDrag}>
      {file === null ? (
        <TextField name="text" rows={12} value={text} onChange={(typed) => onChange({ text: typed })} />
      ) : (
        <div class="field">
          <b>Your userdata</b>
          <FileChip file={file} onRemove={() => onChange({ file: null })} />
          <FieldErrorText name="text" />
        </div>
      )}
      <div class="line">
        <label class="button file">
          Choose a file
          <input type="file" class="unseen" onChange={reader.onChange} />
        </label>
        {file === null && text.trim() === "" && (
          <button
            type="button"
            onClick={({ currentTarget }) => {
              onChange({ text: SAMPLE });
              currentTarget.form?.querySelector("textarea")?.focus();
            }}
          >
            Use a sample script
          </button>
        )}
      </div>
      <ErrorNotice error={reader.error} />
    </div>
  );
}

function CaField({ input: { ca }, onChange }: Props) {
  const reader = useFileReader((chosen) => onChange({ ca: chosen }));
  return (
    <Field name="ca">
      {(control) => (
        <>
          <input {...control} type="file" onChange={reader.onChange} />
          {ca !== null && <FileChip file={ca} onRemove={() => onChange({ ca: null })} />}
          <ErrorNotice error={reader.error} />
        </>
      )}
    </Field>
  );
}

export function Options({ input, onChange, idNote }: Props & { idNote?: string }) {
  const bind = (name: Exclude<keyof Input, "file" | "ca">) => ({
    name,
    value: input[name],
    onChange: (value: string) => onChange({ [name]: value }),
  });
  return (
    <>
      <TextField {...bind("id")} note={idNote} />
      <Collapsible title="More options">
        <TextField {...bind("ready")} rows={2} />
        <TextField {...bind("ready_timeout")} />
        <ChoiceField {...bind("logs")} choices={logModes.filter((mode) => mode !== "live")} />
        <ChoiceField {...bind("format")} choices={userdataFormats} />
        <ChoiceField {...bind("encoding")} choices={userdataEncodings} />
        <TextField {...bind("ignore")} />
        <TextField {...bind("proxy")} />
        <CaField input={input} onChange={onChange} />
      </Collapsible>
    </>
  );
}
