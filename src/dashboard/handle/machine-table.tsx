// A list of any length. Only the rows in view are drawn, and only the stretch around them is loaded.
import { keepPreviousData } from "@tanstack/preact-query";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable } from "../../text/sanitize.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { listBars } from "../machine/stages.js";
import {
  formatSeconds,
  MachineBadge,
  MachineLink,
  MachineTags,
  TimeInStage,
  type FoundMachine,
} from "../machine/state.js";
import { LoadError, Loading } from "../parts/errors.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { formatCount } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { useVirtualRows } from "../parts/virtual-rows.js";
import { findEndSeconds, Track } from "../parts/waterfall.js";
import { linkToMachine } from "../route.js";
import { useSession } from "../session.js";
import type { ShownFilter } from "./machine-filter.js";

const ROW_PX = 37;
/** What is loaded begins at a multiple of this, at least this far above the first row in view. */
const STEP_ROWS = 25;
const LOADED_ROWS = 100;
const PAGE_ROWS = 10;
const HEADINGS = ["Machine", "State", "Stage", "Time in it", "Last contact", "Boot"];

/** The first row in view of each list, for when the user comes back from a machine's page. */
const firstRows = new Map<string, number>();

const findOffset = (firstInView: number) => Math.max(0, Math.floor(firstInView / STEP_ROWS) - 1) * STEP_ROWS;

interface CellsProps {
  name: string;
  machine: FoundMachine;
  endSeconds: number;
  isTabStop: boolean;
}

function describeStage({ state, stage, reason, seconds }: FoundMachine): string {
  if (state === "succeeded") return seconds === null ? "" : `took ${formatSeconds(seconds)} in all`;
  return [stage === null ? null : printable(stage), reason].filter((part) => part !== null).join(": ");
}

function Cells({ name, machine, endSeconds, isTabStop }: CellsProps) {
  const { id, state, last_seen_at } = machine;
  const lastContact = last_seen_at ?? machine.refusal?.at;
  const isOver = state === "succeeded";
  return (
    <>
      <span role="rowheader">
        <a href={linkToMachine(name, id)} tabIndex={isTabStop ? 0 : -1}>
          {printable(id)}
        </a>
      </span>
      <span role="cell">
        <MachineBadge machine={machine} />
      </span>
      <span role="cell" class="doing">
        <MachineTags machine={machine} />
        <span class={isOver ? "muted" : undefined}>{describeStage(machine)}</span>
      </span>
      <span role="cell">{!isOver && <TimeInStage machine={machine} />}</span>
      <span role="cell" class="muted">
        {lastContact === undefined ? "never" : <Ago at={lastContact} />}
      </span>
      <span role="cell">
        <Track bars={listBars(machine)} endSeconds={endSeconds} />
      </span>
    </>
  );
}

function NoMatch({ name, similar }: { name: string; similar: readonly string[] }) {
  return (
    <p class="line">
      <span class="muted">No machine matches.{similar.length > 0 && " Did you mean"}</span>
      {similar.map((id) => (
        <MachineLink key={id} handle={name} id={id} />
      ))}
    </p>
  );
}

/** The list is one stop for the Tab key, and the arrow keys move within it. */
function findTarget(key: string, from: number, count: number): number | undefined {
  const moves: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -PAGE_ROWS,
    PageDown: PAGE_ROWS,
    Home: -count,
    End: count,
  };
  const move = moves[key];
  return move === undefined ? undefined : Math.min(Math.max(from + move, 0), count - 1);
}

/** Give it another `key` for another filter. */
export function MachineTable({ name, filter }: { name: string; filter: ShownFilter }) {
  const { client, project } = useSession();
  const listKey = JSON.stringify([project, name, filter]);
  const [leftAt] = useState(firstRows.get(listKey) ?? 0);
  const [offset, setOffset] = useState(findOffset(leftAt));
  const { data, error } = useLoad(
    ["machines", name, filter, offset],
    async (signal) => ({
      offset,
      ...(await client.searchMachines(name, { ...filter, offset, limit: LOADED_ROWS, signal })),
    }),
    { ...NOT_KEPT, placeholderData: keepPreviousData },
  );
  const { ref, items, isBehind, hasLeft } = useStableList(data?.items ?? [], ({ id }) => id, data?.offset);
  const count = items.length > 0 && data ? Math.max(data.total, data.offset + items.length) : (data?.total ?? 0);
  const { box, rows, padding, virtualizer, measure } = useVirtualRows({
    count,
    estimateSize: () => ROW_PX,
    overscan: 5,
    // No row has been measured yet, so this is exactly where that one is.
    initialOffset: leftAt * ROW_PX,
  });
  const firstInView = virtualizer.range?.startIndex ?? leftAt;
  useLayoutEffect(() => {
    firstRows.set(listKey, firstInView);
    setOffset(findOffset(firstInView));
  }, [firstInView]);

  const [active, setActive] = useState(0);
  const wanted = useRef<number>();
  const tabStop = rows.some(({ index }) => index === active) ? active : firstInView;
  useLayoutEffect(() => {
    const link = box.current?.querySelector<HTMLElement>(`[data-index="${String(wanted.current)}"] a`);
    if (!link) return;
    wanted.current = undefined;
    link.focus();
  });

  function onKeyDown(event: KeyboardEvent) {
    const target = findTarget(event.key, wanted.current ?? tabStop, count);
    if (target === undefined) return;
    event.preventDefault();
    // The box keeps the focus until that row has been loaded.
    box.current?.focus();
    setActive((wanted.current = target));
    virtualizer.scrollToIndex(target);
  }

  if (data === undefined) return <Loading error={error} />;
  if (count === 0) return <NoMatch name={name} similar={data.similar} />;
  const endSeconds = findEndSeconds(items.flatMap(listBars));
  return (
    <div ref={ref} class="stack">
      <LoadError error={error} />
      <div class="table" role="table" aria-label="Each machine" aria-rowcount={count + 1}>
        <div role="row" aria-rowindex={1} class="fine">
          {HEADINGS.map((heading) => (
            <span role="columnheader">{heading}</span>
          ))}
        </div>
        <div ref={box} role="rowgroup" tabIndex={-1} onKeyDown={onKeyDown}>
          <div role="presentation" style={padding}>
            {rows.map(({ index }) => {
              const machine = items[index - data.offset];
              return (
                <div
                  key={index}
                  ref={measure}
                  role="row"
                  class={machine && hasLeft(machine) ? "left" : undefined}
                  data-index={index}
                  aria-rowindex={index + 2}
                  onFocusIn={() => setActive(index)}
                >
                  {machine ? (
                    <Cells name={name} machine={machine} endSeconds={endSeconds} isTabStop={index === tabStop} />
                  ) : (
                    <span role="cell" class="muted">
                      Loading…
                    </span>
                  )}
                </div>
              );
            })}
          </div>
        </div>
      </div>
      <p class="fine">{formatCount(data.total, "machine")}</p>
      <PausedNote isBehind={isBehind} />
    </div>
  );
}
