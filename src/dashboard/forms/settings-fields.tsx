// A field for each row of the settings table. One that the user has not touched follows the handle.
import type { ComponentChildren } from "preact";
import {
  settingRows,
  settingsTable,
  type SettingName,
  type SettingRow,
  type SettingValues,
} from "../../handles/settings/table.js";
import { oneLine } from "../../text/sanitize.js";
import { formatNumber } from "../parts/text.js";
import { ChoiceField, TextField, TickField } from "./fields.js";
import { Folded } from "./form.js";
import { parseList } from "./lists.js";
import { formatValue, type Edits } from "./settings-text.js";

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
  const stored = formatValue(row, current[name]);
  const value = edit?.text ?? stored;
  const onChange = (text: string) => onEdit((all) => ({ ...all, [name]: { base: current[name], ...all[name], text } }));
  const listed = row.kind === "list" ? parseList(value).length : 0;
  const note = (
    <>
      {notes?.[name]} {listed > 0 && <b>{formatNumber(listed)} listed.</b>}
      {edit !== undefined && formatValue(row, edit.base) !== stored && (
        <span class="meanwhile"> While you were editing, this changed to "{oneLine(stored, 80)}".</span>
      )}
    </>
  );
  const shared = { name, value, onChange, note };
  if (row.kind === "choice") return <ChoiceField {...shared} choices={row.choices} />;
  if (row.kind === "boolean")
    return <TickField {...shared} value={value === "true"} onChange={(on) => onChange(String(on))} />;
  return <TextField {...shared} rows={row.kind === "list" || row.kind === "labels" ? 3 : undefined} />;
}

export function SettingsFields(props: Props) {
  const draw = (name: SettingName) => <SettingField key={name} name={name} {...props} />;
  return (
    <>
      {UP_FRONT.map(draw)}
      <Folded title="More settings">{folded.map(draw)}</Folded>
    </>
  );
}
