// A log of any length that follows its end, can be searched, and can be downloaded.
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { download } from "../parts/copy.js";
import { useIsInUse } from "../parts/stable-list.js";
import { formatNumber, toPrintableLines } from "../parts/text.js";
import { useVirtualRows } from "../parts/virtual-rows.js";
import { describeGap, LineText } from "./log-line.js";
import type { Line } from "./parse-log.js";

/** As in log.css. A line that wraps is measured. */
const LINE_PX = 20;
const NEAR_END_PX = 2 * LINE_PX;
const UPWARD_KEYS = ["ArrowUp", "PageUp", "Home"];
const SOUGHT_CHARACTERS = 200;

/** It has a group, so that splitting a line by it keeps the matches. */
const toPattern = (text: string) => new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");

/** The file has no terminal sequences, so it is safe to print. It does have each drawing of a progress bar. */
function formatFile(lines: readonly Line[]): string {
  const gap = ({ dropped }: Line) => (dropped > 0 ? `[${describeGap(dropped)}]\n` : "");
  return lines.map((line) => toPrintableLines(`${gap(line)}${line.raw}\n`)).join("");
}

/** The lines that match, and the way from one to the next. A new search calls `catchUp` for the latest lines. */
function useSearch(lines: readonly Line[], catchUp: () => readonly Line[]) {
  const [sought, setSought] = useState<RegExp>();
  // It is a new object for each choice, so that choosing the same line again goes back to it.
  const [chosen, setChosen] = useState<{ number: number }>();
  const find = (among: readonly Line[], pattern?: RegExp) =>
    pattern ? among.filter(({ text }) => pattern.test(text)) : [];
  const matches = useMemo(() => find(lines, sought), [lines, sought]);
  const at = matches.findIndex(({ number }) => number === chosen?.number);
  const choose = (line: Line | undefined) => setChosen(line && { number: line.number });

  /** It begins at the last match, since a log ends with what went wrong. */
  function seek(text: string) {
    const pattern = text === "" ? undefined : toPattern(text);
    setSought(pattern);
    choose(find(catchUp(), pattern).at(-1));
  }

  const step = (by: 1 | -1) => choose(matches.at((Math.max(at, 0) + by) % matches.length));
  const count = formatNumber(matches.length);
  const tally =
    matches.length === 0 ? "No match" : at === -1 ? `${count} found` : `${formatNumber(at + 1)} of ${count}`;
  return { sought, chosen, seek, step, tally };
}

export function LogView({ lines: latest, fileName }: { lines: readonly Line[]; fileName: string }) {
  const [isFollowing, setFollowing] = useState(true);
  const { ref: frame, isSelecting } = useIsInUse<HTMLDivElement>();
  const shown = useRef(latest);
  const isStill = !isFollowing || isSelecting;
  // New lines move nothing, but those that are let go at the top would.
  if (!isSelecting && (isFollowing || latest[0]?.number === shown.current[0]?.number)) shown.current = latest;
  const lines = shown.current;
  const firstNumber = lines[0]?.number ?? 1;

  const { box, rows, padding, virtualizer, measure } = useVirtualRows({
    count: lines.length,
    estimateSize: () => LINE_PX,
    getItemKey: useCallback((index: number) => firstNumber + index, [firstNumber]),
    overscan: 20,
  });
  const search = useSearch(lines, () => {
    setFollowing(false);
    return (shown.current = latest);
  });
  useLayoutEffect(() => {
    if (search.chosen) virtualizer.scrollToIndex(search.chosen.number - firstNumber, { align: "center" });
  }, [search.chosen]);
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

  /** A smooth scroll begins too slowly to be noticed before the next line would undo it. */
  const leaveEnd = () => (box.current?.scrollTop ?? 0) > 0 && setFollowing(false);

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
          placeholder="Search"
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
        onWheel={({ deltaY }) => deltaY < 0 && leaveEnd()}
        onTouchMove={leaveEnd}
        onKeyDown={({ key }) => UPWARD_KEYS.includes(key) && leaveEnd()}
      >
        <div ref={frame} style={padding}>
          {rows.map(({ index, key }) => {
            const line = lines[index];
            return (
              line && (
                <div key={key} ref={measure} data-index={index}>
                  {line.dropped > 0 && <p class="gap">{describeGap(line.dropped)}</p>}
                  <p
                    class={line.number === search.chosen?.number ? "numbered chosen" : "numbered"}
                    data-number={line.number}
                  >
                    <LineText line={line} sought={search.sought} />
                  </p>
                </div>
              )
            );
          })}
        </div>
      </div>
      <p class="fine log-note">
        {firstNumber > 1 && `This page keeps the last ${formatNumber(lines.length)} lines. `}
        {lines !== latest && "Newer ones wait until you follow or search again."}
      </p>
    </>
  );
}
