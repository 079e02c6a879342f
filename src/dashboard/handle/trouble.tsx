// The machines that hold a wait up or have ended it, each with its last lines of output.
import type { ComponentChildren } from "preact";
import type { Fleet } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { LastLines } from "../machine/log-line.js";
import { MachineBadge, MachineLink, MachineTags, StageSentence } from "../machine/state.js";
import { useStableList } from "../parts/stable-list.js";
import { formatNumber, shortenId } from "../parts/text.js";
import { linkTo } from "../route.js";
import { useMayWrite } from "../session.js";
import { buildMachineListLink, type FilterChanges } from "./machine-filter.js";

const CAUSES_OPEN = 3;
const SHOWN_OF_STATE = 2;
const MISSING_NAMED = 5;
const LINES = 3;

interface Entry {
  readonly key: string;
  readonly view: ComponentChildren;
}

function More({ amount, word = "more", filter }: { amount: number; word?: string; filter: FilterChanges }) {
  return amount > 0 ? (
    <a {...buildMachineListLink(filter)}>
      and {formatNumber(amount)} {word}
    </a>
  ) : null;
}

function Cause({
  name,
  group: { cause, count, ids, stage, endings = [] },
}: {
  name: string;
  group: Fleet["failures"][number];
}) {
  return (
    <>
      <p class="line">
        <MachineBadge machine={{ state: "failed", beats: false }} />
        {count > 1 && (
          <b>
            {formatNumber(count)} {endings.length > 1 ? "with one reason" : "alike"}:
          </b>
        )}
        {ids.map((id) => (
          <MachineLink key={id} handle={name} id={id} />
        ))}
        <More amount={count - ids.length} filter={{ cause }} />
      </p>
      <p>
        <b>{cause}</b>
        {stage !== null && !cause.includes(stage) && <span class="muted"> in {printable(stage)}</span>}
      </p>
      {endings.map((ending) => (
        <div key={ending.ids[0]}>
          {endings.length > 1 && (
            <p class="fine">
              {ending.ids.map(shortenId).join(", ")} {ending.log.trim() === "" ? "sent no output" : "ended with"}
            </p>
          )}
          <LastLines log={ending.log} count={endings.length > 2 ? 1 : LINES} />
        </div>
      ))}
    </>
  );
}

function listCauses({ handle: { name }, failures, other_failures }: Fleet): Entry[] {
  const entries: Entry[] = failures
    .slice(0, CAUSES_OPEN)
    .map((group) => ({ key: `cause ${group.cause}`, view: <Cause name={name} group={group} /> }));
  const rest = failures.slice(CAUSES_OPEN);
  const restCount = rest.reduce((sum, { count }) => sum + count, other_failures);
  const view = (
    <details>
      <summary>{formatNumber(restCount)} failed in other ways</summary>
      <ul class="rows">
        {rest.map((group) => (
          <li key={group.cause}>
            <Cause name={name} group={group} />
          </li>
        ))}
      </ul>
      <More amount={other_failures} filter={{ state: "failed" }} />
    </details>
  );
  return restCount === 0 ? entries : [...entries, { key: "other causes", view }];
}

function listUnfinished({ handle, unfinished, machines }: Fleet, state: "lost" | "booting"): Entry[] {
  const shown = unfinished.filter((machine) => machine.state === state).slice(0, SHOWN_OF_STATE);
  return shown.map((machine, index) => ({
    key: `machine ${machine.id}`,
    view: (
      <>
        <p class="line">
          <MachineBadge machine={machine} />
          <MachineLink handle={handle.name} id={machine.id} />
          <MachineTags machine={machine} />
          {index === shown.length - 1 && (
            <span class="last">
              <More amount={machines[state] - shown.length} word={`more ${state}`} filter={{ state }} />
            </span>
          )}
        </p>
        <p>
          <StageSentence machine={machine} />
        </p>
        <LastLines log={machine.log} count={LINES} />
      </>
    ),
  }));
}

function Missing({ fleet: { handle, missing, machines, unnamed } }: { fleet: Fleet }) {
  const named = missing.slice(0, MISSING_NAMED);
  return (
    <>
      <p class="line">
        <MachineBadge machine={{ state: "missing", beats: false }} />
        {named.map((machine) => (
          <span key={machine.id} class="line">
            <MachineLink handle={handle.name} id={machine.id} />
            <MachineTags machine={machine} />
          </span>
        ))}
        <More amount={machines.missing - named.length} filter={{ state: "missing" }} />
      </p>
      <p>
        {unnamed > 0
          ? `Nothing was accepted from ${formatNumber(unnamed)} of the machines that the count needs. They have no names here, since the handle has no expected ids.`
          : `Nothing was accepted from ${formatNumber(machines.missing)} of the expected machines.`}
      </p>
    </>
  );
}

function NoMachinesYet({ name }: { name: string }) {
  return (
    <p class="line">
      <span>No machine has reported yet. Each one will appear here, with its stage and its output.</span>
      {useMayWrite() && (
        <a class="button" href={linkTo(`/handles/${name}/userdata`)}>
          Wrap userdata for a machine
        </a>
      )}
    </p>
  );
}

export function Trouble({ fleet }: { fleet: Fleet }) {
  const { handle, machines, unnamed } = fleet;
  const isUnheard = machines.booting + machines.lost + machines.failed + machines.succeeded === 0;
  const [causes, booting] = [listCauses(fleet), listUnfinished(fleet, "booting")];
  const lost = listUnfinished(fleet, "lost");
  // Failures that are tolerated are not what a pending handle waits for, nor why one timed out.
  const entries = handle.state === "failed" ? [...causes, ...lost, ...booting] : [...lost, ...booting, ...causes];
  const isNew = isUnheard && handle.rejections === 0 && handle.state === "pending";
  if (machines.missing > 0 || (unnamed > 0 && !isNew))
    entries.push({ key: "missing", view: <Missing fleet={fleet} /> });
  if (isNew) entries.push({ key: "first", view: <NoMachinesYet name={handle.name} /> });
  const { ref, items: held, hasLeft } = useStableList(entries, ({ key }) => key, handle.state);
  // This card must never hide trouble, and what is added at its end moves nothing in it.
  const items = [...held, ...entries.filter(({ key }) => !held.some((entry) => entry.key === key))];
  if (items.length === 0) return null;

  const title = { pending: "Waiting for", succeeded: "Did not succeed" }[handle.state as string] ?? "What went wrong";
  return (
    <section ref={ref} class="card trouble" aria-label={title}>
      <h2>{title}</h2>
      <ul class="rows">
        {items.map((entry) => (
          <li key={entry.key} class={hasLeft(entry) ? "left" : undefined}>
            {hasLeft(entry) && <span class="chip">out of date</span>}
            {entry.view}
          </li>
        ))}
      </ul>
    </section>
  );
}
