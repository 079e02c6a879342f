// The cause of a failure: its reason, without what differs between machines that failed alike.
import { oneLine } from "../../text/sanitize.js";

const CAUSE_CHARACTERS = 200;

const PARTICULARS: readonly (readonly [RegExp, string])[] = [
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g, "{time}"],
  [/\b\d{1,3}(?:\.\d{1,3}){3}\b/g, "{address}"],
  [/^(?:Signal \d+ received)?$/, "No reason was given"],
];

/** An id such as "1" or "a" could stand in a reason by chance. */
const isTelling = (id: string) => id.length > 2 && !/^\d+$/.test(id);

export function findCause(id: string, reason: string): string {
  const line = oneLine(reason, CAUSE_CHARACTERS + 100);
  const isWhole = (at: number) => !/\w/.test((line[at - 1] ?? "") + (line[at + id.length] ?? ""));
  const general = isTelling(id) ? line.replaceAll(id, (_, at: number) => (isWhole(at) ? "{id}" : id)) : line;
  return oneLine(
    PARTICULARS.reduce((text, [pattern, word]) => text.replace(pattern, word), general),
    CAUSE_CHARACTERS,
  );
}

/** Machines can give one reason, such as an exit code, for different faults. Their last lines tell those apart. */
export function groupByEnding(ids: readonly string[], logs: ReadonlyMap<string, string>) {
  const endings = new Map<string, { ids: string[]; log: string }>();
  for (const id of ids) {
    const log = logs.get(id) ?? "";
    const lastLine = log.split(/[\r\n]/).findLast((line) => oneLine(line, CAUSE_CHARACTERS) !== "") ?? "";
    const key = findCause(id, lastLine).replace(/\s*\d+/g, "0");
    const ending = endings.get(key) ?? { ids: [], log };
    endings.set(key, ending);
    ending.ids.push(id);
  }
  return [...endings.values()];
}
