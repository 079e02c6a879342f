// A field for each row of the settings table. One that the user has not touched follows the handle.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import {
  settingRows,
  settingsTable,
  type SettingName,
  type SettingRow,
  type SettingValues,
} from "../../handles/settings/table.js";
import { oneLine } from "../../text/sanitize.js";
import { CheckboxField, ChoiceField, TextField } from "../forms/fields.js";
import { Collapsible } from "../forms/form.js";
import { parseList } from "../forms/lists.js";
import { formatNumber } from "../parts/text.js";
import { formatFieldText, type Edits } from "./values.js";

const UP_FRONT: readonly SettingName[] = ["count", "timeout", "expect"];
const folded = settingRows.map(([name]) => name).filter((name) => !UP_FRONT.includes(name));

interface Props {
  current: SettingValues;
  edits: Edits;
  onEdit: (update: (edits: Edits) => Edits) => void;
  notes?: Partial<Record<SettingName, ComponentChildren>>;
}

function SettingField({ name, current, edits, onEdit, notes }: Props & { name: SettingName }) {
  const row: SettingRow = settingsTable[name];
  const edit = edits[name];
  const stored = formatFieldText(row, current[name]);
  const value = edit?.text ?? stored;
  const onChange = (text: string) => onEdit((all) => ({ ...all, [name]: { base: current[name], ...all[name], text } }));
  const listed = row.kind === "list" ? parseList(value).length : 0;
  const note = (
    <>
      {notes?.[name]} {listed > 0 && <b>{formatNumber(listed)} listed.</b>}
      {edit !== undefined && formatFieldText(row, edit.base) !== stored && (
        <span class="meanwhile"> While you were editing, this changed to "{oneLine(stored, 80)}".</span>
      )}
    </>
  );
  const shared = { name, value, onChange, note };
  if (row.kind === "choice") return <ChoiceField {...shared} choices={row.choices} />;
  if (row.kind === "boolean")
    return <CheckboxField {...shared} value={value === "true"} onChange={(on) => onChange(String(on))} />;
  return <TextField {...shared} rows={row.kind === "list" || row.kind === "labels" ? 3 : undefined} />;
}

export function SettingsFields(props: Props) {
  const draw = (name: SettingName) => <SettingField key={name} name={name} {...props} />;
  return (
    <>
      {UP_FRONT.map(draw)}
      <Collapsible title="More settings">{folded.map(draw)}</Collapsible>
    </>
  );
}

/** Names the edits of an earlier visit. They would pass for the handle's settings, and some may be folded away. */
export function UnsavedEdits({ edits, current }: { edits: Edits; current: SettingValues }) {
  const [kept] = useState(edits);
  const labels = settingRows
    .filter(([name, row]) => name in kept && name in edits && edits[name]?.text !== formatFieldText(row, current[name]))
    .map(([, row]) => row.field.label);
  if (labels.length === 0) return null;
  return <p class="notice pending">Your earlier changes are not saved yet: {labels.join(", ")}.</p>;
}
