// Draws lines of a machine's output.
import { useMemo } from "preact/hooks";
import { formatNumber } from "../parts/text.js";
import { appendOutput, emptyLog, splitColours, type Line } from "./parse-log.js";

export const describeGap = (bytes: number) => `${formatNumber(bytes)} bytes of output are not kept here`;

/** A line in its colours. One that holds what is `sought` shows that in place of them. */
export function LineText({ line, sought }: { line: Line; sought?: RegExp }) {
  const runs = useMemo(() => splitColours(line), [line]);
  const parts = sought === undefined ? [] : line.text.split(sought);
  if (parts.length > 1) return <span>{parts.map((part, at) => (at % 2 === 0 ? part : <mark>{part}</mark>))}</span>;
  return <span>{runs.map(({ text, classes }) => (classes === "" ? text : <span class={classes}>{text}</span>))}</span>;
}

/** Leaves out blank lines, and gives a line that repeats once. */
function condense(log: string): { line: Line; isRepeated: boolean }[] {
  const lines = appendOutput(emptyLog, log).lines.filter(({ text }) => text.trim() !== "");
  return lines.flatMap((line, at) =>
    line.text === lines[at + 1]?.text ? [] : { line, isRepeated: line.text === lines[at - 1]?.text },
  );
}

export function LastLines({ log = "", count }: { log: string | undefined; count: number }) {
  const lines = useMemo(() => condense(log).slice(-count), [log, count]);
  if (lines.length === 0) return null;
  return (
    <div class="terminal last-lines">
      {lines.map(({ line, isRepeated }) => (
        <p>
          <LineText line={line} />
          {isRepeated && <span class="repeated"> repeated</span>}
        </p>
      ))}
    </div>
  );
}
