// A log of any length that follows its end, can be searched, and can be downloaded.
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { download } from "../parts/download.js";
import { hasSelection } from "../parts/steady.js";
import { formatNumber, toPrintableLines } from "../parts/text.js";
import { useVirtualRows } from "../parts/virtual.js";
import { describeGap, LineText } from "./log-line.js";
import type { Line } from "./log-lines.js";

/** As in log.css. A line that wraps is measured. */
const LINE_PX = 20;
const NEAR_END_PX = 2 * LINE_PX;
const SOUGHT_CHARACTERS = 200;

/** It has a group, so that splitting a line by it keeps the matches. */
const toPattern = (text: string) => new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");

/** The file has no terminal sequences, so it is safe to print. It does have each drawing of a progress bar. */
function formatFile(lines: readonly Line[]): string {
  const gap = ({ dropped }: Line) => (dropped > 0 ? `[${describeGap(dropped)}]\n` : "");
  return lines.map((line) => toPrintableLines(`${gap(line)}${line.raw}\n`)).join("");
}

/** The lines that match, and the way from one to the next. `goTo` gets a line's index. */
function useSearch(lines: readonly Line[], goTo: (index: number) => void) {
  const [sought, setSought] = useState<RegExp>();
  const [chosen, setChosen] = useState<number>();
  const find = (pattern?: RegExp) => (pattern ? lines.filter(({ text }) => pattern.test(text)) : []);
  const matches = useMemo(() => find(sought), [lines, sought]);
  const at = matches.findIndex(({ number }) => number === chosen);

  function choose(line: Line | undefined) {
    setChosen(line?.number);
    if (line !== undefined) goTo(lines.indexOf(line));
  }

  /** It begins at the last match, since a log ends with what went wrong. */
  function seek(text: string) {
    const pattern = text === "" ? undefined : toPattern(text);
    setSought(pattern);
    choose(find(pattern).at(-1));
  }

  const step = (by: 1 | -1) => choose(matches.at((Math.max(at, 0) + by) % matches.length));
  const count = formatNumber(matches.length);
  const tally =
    matches.length === 0 ? "No match" : at === -1 ? `${count} found` : `${formatNumber(at + 1)} of ${count}`;
  return { sought, chosen, seek, step, tally };
}

export function LogView({ lines: latest, fileName }: { lines: readonly Line[]; fileName: string }) {
  const [isFollowing, setFollowing] = useState(true);
  const shown = useRef(latest);
  const frame = useRef<HTMLDivElement>(null);
  const isStill = !isFollowing || (frame.current !== null && hasSelection(frame.current));
  // New lines move nothing, but those that are let go at the top would.
  if (!isStill || latest[0]?.number === shown.current[0]?.number) shown.current = latest;
  const lines = shown.current;
  const firstNumber = lines[0]?.number ?? 1;

  const { box, rows, padding, virtualizer, measure } = useVirtualRows({
    count: lines.length,
    estimateSize: () => LINE_PX,
    getItemKey: useCallback((index: number) => firstNumber + index, [firstNumber]),
    overscan: 20,
  });
  const search = useSearch(lines, (index) => {
    setFollowing(false);
    virtualizer.scrollToIndex(index, { align: "center" });
  });
  useLayoutEffect(() => {
    if (!isStill) box.current?.scrollTo(0, box.current.scrollHeight);
  });

  const lastTop = useRef(0);
  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: HTMLElement }) {
    const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    if (scrollTop < lastTop.current && !isAtEnd) setFollowing(false);
    if (scrollTop > lastTop.current && isAtEnd && search.sought === undefined) setFollowing(true);
    lastTop.current = scrollTop;
  }

  function toggleFollowing() {
    getSelection()?.removeAllRanges();
    setFollowing(isStill);
  }

  return (
    <>
      <div class="line log-tools">
        <input
          type="search"
          aria-label="Search the output"
          placeholder="Search the output"
          maxLength={SOUGHT_CHARACTERS}
          spellcheck={false}
          onInput={({ currentTarget }) => search.seek(currentTarget.value)}
          onKeyDown={({ key, shiftKey }) => key === "Enter" && search.step(shiftKey ? 1 : -1)}
        />
        {search.sought !== undefined && (
          <>
            <button onClick={() => search.step(-1)}>Earlier</button>
            <button onClick={() => search.step(1)}>Later</button>
          </>
        )}
        <span class="muted" aria-live="polite">
          {search.sought !== undefined && search.tally}
        </span>
        <button class="last" aria-pressed={!isStill} onClick={toggleFollowing}>
          Follow
        </button>
        <button onClick={() => download(fileName, formatFile(latest))}>Download</button>
      </div>
      <div
        ref={box}
        class="terminal log"
        role="log"
        aria-live="off"
        aria-label="Output"
        tabIndex={0}
        onScroll={onScroll}
      >
        <div ref={frame} style={padding}>
          {rows.map(({ index, key }) => {
            const line = lines[index];
            return (
              line && (
                <div key={key} ref={measure} data-index={index}>
                  {line.dropped > 0 && <p class="gap">{describeGap(line.dropped)}</p>}
                  <p class={line.number === search.chosen ? "numbered chosen" : "numbered"} data-number={line.number}>
                    <LineText line={line} sought={search.sought} />
                  </p>
                </div>
              )
            );
          })}
        </div>
      </div>
      {firstNumber > 1 && <p class="fine">This page keeps the last {formatNumber(lines.length)} lines.</p>}
    </>
  );
}
