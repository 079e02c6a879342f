// One machine's page.
import { keepPreviousData } from "@tanstack/preact-query";
import type { Client, HandleSummary } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { hasStatus } from "../api-errors.js";
import { NOT_KEPT, ONCE, useLoad } from "../cache.js";
import { nowMs } from "../clock.js";
import { useHandleFeed } from "../feed.js";
import { buildForgetAction, buildSignalAction } from "../handle/actions.js";
import { Timeline } from "../handle/timeline.js";
import { useTitle } from "../navigation.js";
import { confirmAction } from "../parts/action-dialog.js";
import { LoadError, Loading, NoSuchHandle } from "../parts/errors.js";
import { StateBadge } from "../parts/state.js";
import { formatNumber, shortenId } from "../parts/text.js";
import { Ago, HandleClock } from "../parts/time.js";
import { RecentRejections } from "../rejections/recent.js";
import { linkToHandle } from "../route.js";
import { useMayWrite, useSession } from "../session.js";
import { NoSuchMachine } from "./not-found.js";
import { Output } from "./output.js";
import { LatestSignal } from "./result.js";
import { MachineStages } from "./stages.js";
import {
  formatSeconds,
  MachineBadge,
  machineStateNames,
  MachineTags,
  StageSentence,
  type FoundMachine,
} from "./state.js";

/** A large fleet takes a while to survey, which must not slow the output down. */
const PEERS_EVERY_MS = 15_000;

const hasResult = ({ state }: FoundMachine) => state === "succeeded" || state === "failed";

function StatusSentence({ machine }: { machine: FoundMachine }) {
  const { state, stage, seconds, reason, last_seen_at } = machine;
  if (state === "missing")
    return (
      <p>
        {machine.refusal === null
          ? "Nothing has been heard from it. Check that it is running, that it has this handle's userdata, and that it can reach the server."
          : "It has reached the server, but what it sent was refused."}
      </p>
    );
  if (!hasResult(machine))
    return (
      <p>
        <StageSentence machine={machine} />
      </p>
    );
  return (
    <p>
      {machineStateNames[state]}
      {state === "failed" && stage !== null && !reason?.includes(stage) && (
        <>
          {" "}
          in <b>{printable(stage)}</b>
        </>
      )}
      {seconds !== null && ` after ${formatSeconds(seconds)}`}
      {state === "failed" && reason !== null && (
        <>
          : <b>{reason}</b>
        </>
      )}
      {last_seen_at !== null && (
        <span class="muted">
          {" "}
          · last heard <Ago at={last_seen_at} />
        </span>
      )}
    </p>
  );
}

function Breadcrumb({ handle }: { handle: HandleSummary }) {
  return (
    <nav class="line crumbs muted" aria-label="Its handle">
      <a href={linkToHandle(handle.name)}>← {findStackResource(handle.labels)?.title ?? handle.name}</a>
      <StateBadge state={handle.state} />
      <span>
        {formatNumber(handle.received)} of {formatNumber(handle.count)} received,{" "}
        {handle.settled_at !== null && "settled "}
        <HandleClock handle={handle} />
      </span>
    </nav>
  );
}

async function loadMachine(client: Client, name: string, id: string, signal: AbortSignal) {
  const [{ handle }, { items }] = await Promise.all([
    client.getFeed(name, { include: "handle", signal }),
    client.searchMachines(name, { search: id, limit: 1, signal }),
  ]);
  const [first] = items;
  if (first === undefined || first.id === id) return { handle, machine: first };
  // Whether another spelling is the same machine is for the server to say.
  const [meant] = (await client.listMachines(name, { id, signal })).items;
  return { handle, machine: meant?.id === first.id ? first : undefined };
}

export function MachinePage({ name, id, query }: { name: string; id: string; query: URLSearchParams }) {
  const { client } = useSession();
  const mayWrite = useMayWrite();
  const { data, error } = useLoad(["machine", name, id], (signal) => loadMachine(client, name, id, signal), NOT_KEPT);
  const { data: peers } = useLoad(
    ["peers", name, data?.handle.generation, Math.floor(nowMs() / PEERS_EVERY_MS)],
    (signal) => client.getFleet(name, { signal }),
    { ...ONCE, ...NOT_KEPT, enabled: data !== undefined, placeholderData: keepPreviousData },
  );
  const machine = data?.machine;
  useHandleFeed(name, machine?.state === "booting");
  useTitle(`${machine ? `${machineStateNames[machine.state]}: ` : ""}${shortenId(machine?.id ?? id)} · ${name}`);

  if (hasStatus(error, 404)) return <NoSuchHandle name={name} />;
  if (data === undefined) return <Loading error={error} />;
  const { handle } = data;
  return (
    <>
      <LoadError error={error} />
      <Breadcrumb handle={handle} />
      <div class="heading">
        <div class="line">
          <h1>{printable(machine?.id ?? id)}</h1>
          {machine && (
            <>
              <MachineBadge machine={machine} />
              <MachineTags machine={machine} />
            </>
          )}
        </div>
        {machine && mayWrite && (
          <div class="line" role="group" aria-label="Actions">
            {!hasResult(machine) && (
              <button onClick={() => confirmAction(buildSignalAction(handle, true, machine.id))}>Signal for it</button>
            )}
            {machine.state !== "missing" && (
              <button onClick={() => confirmAction(buildForgetAction(handle, machine))}>Forget</button>
            )}
          </div>
        )}
      </div>
      {machine === undefined ? (
        peers && <NoSuchMachine name={name} id={id} isClosed={peers.expected !== null} />
      ) : (
        <>
          <div class={`notice ${machine.state}`}>
            <StatusSentence machine={machine} />
          </div>
          <div class="columns wide-first">
            <div>
              <Output name={name} machine={machine} />
              <Timeline name={name} id={machine.id} cursor={query.get("events")} />
            </div>
            <div>
              {machine.refusal !== null && <RecentRejections name={name} id={machine.id} />}
              <MachineStages machine={machine} usual={peers?.stages ?? []} />
              <LatestSignal name={name} machine={machine} />
            </div>
          </div>
        </>
      )}
    </>
  );
}
