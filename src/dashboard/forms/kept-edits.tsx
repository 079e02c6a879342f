import { useState } from "preact/hooks";
import { settingRows, type SettingValues } from "../../handles/settings/table.js";
import { formatValue, type Edits } from "./settings-text.js";

/** Names the edits of an earlier visit. They would pass for the handle's settings, and some may be folded away. */
export function KeptEdits({ edits, current }: { edits: Edits; current: SettingValues }) {
  const [kept] = useState(edits);
  const labels = settingRows
    .filter(([name, row]) => name in kept && name in edits && edits[name]?.text !== formatValue(row, current[name]))
    .map(([, row]) => row.field.label);
  if (labels.length === 0) return null;
  return <p class="notice pending">Your earlier changes are not saved yet: {labels.join(", ")}.</p>;
}
