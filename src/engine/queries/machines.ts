// Reads a handle's machines: a page of them, or one's output.
import { createHash } from "node:crypto";
import { countMachines } from "../../handles/machines.js";
import { hasResult } from "../../machines/machine.js";
import { readAfter } from "../../machines/output.js";
import { machineStates, type MachineState } from "../../machines/vocabulary.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { listMachineIds } from "../../store/tables/machines.js";
import { quote } from "../../text/sanitize.js";
import { findCurrent, requireCurrent, toHandleKey, type HandleRef } from "../loaders/current-handle.js";
import { hasLiveOutput, readLiveOutput, readMachines, readSignalLogs } from "../loaders/machines.js";

/** Gives the one machine that has this id in any spelling. Gives undefined for an id that can be no machine's. */
async function findMachine(sql: Sql, stored: StoredHandle, givenId: string, nowMs: number) {
  const spelled = (await readSpelling(sql, stored, [givenId]))(givenId);
  const [found] = await readMachines(sql, stored, [spelled ?? givenId], nowMs);
  return spelled === undefined && found?.view.state === "missing" ? undefined : found;
}

export interface MachinePageFilter {
  readonly id?: string;
  /** With none, all. */
  readonly states: readonly MachineState[];
  readonly afterId?: string;
  readonly limit: number;
}

export async function listMachines(sql: Sql, { ref, filter }: { ref: HandleRef; filter: MachinePageFilter }) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  const { id, afterId = "", limit } = filter;
  const counts = countMachines(stored.handle);
  const states = machineStates.filter(
    (state) => counts[state] > 0 && (filter.states.length === 0 || filter.states.includes(state)),
  );
  if (id !== undefined) {
    const found = await findMachine(sql, stored, id, nowMs);
    return found !== undefined && states.includes(found.view.state) ? [found.view] : [];
  }
  const ids = states.length === 0 ? [] : await listMachineIds(sql, stored.pk, states, afterId, limit);
  return (await readMachines(sql, stored, ids, nowMs)).map(({ view }) => view);
}

/** Gives undefined if there is no such handle. `version` rises with every event, change of a machine and piece of output. */
export async function readMachineLog(sql: Sql, { ref, id, after }: { ref: HandleRef; id: string; after: number }) {
  const { stored, nowMs } = await findCurrent(sql, toHandleKey(ref));
  if (stored === undefined) return undefined;
  const found = await findMachine(sql, stored, id, nowMs);
  if (found === undefined) {
    const detail = `The id ${quote(id)} is not one that this handle expects.`;
    throw new ProblemError(problem("unexpected_id", detail, { hint: "GET the handle's machines for their ids." }));
  }
  const { view, machine, result } = found;
  const logs = hasResult(view) && !hasLiveOutput(machine) ? await readSignalLogs(sql, stored, [view.id]) : undefined;
  const text = logs?.get(view.id);
  const position = Buffer.byteLength(text ?? "");
  const log =
    text === undefined
      ? await readLiveOutput(sql, stored, machine, after, nowMs)
      : readAfter([{ text, position }], position, after);
  const { handle, lastSeq } = stored;
  // No two records of a handle have one number. A repeated success can bring another log, and keeps its time.
  const origin = [handle.id, handle.generation, ...(text === undefined ? [machine?.number] : [result?.atMs, text])];
  const log_id = createHash("sha256").update(JSON.stringify(origin)).digest("hex").slice(0, 16);
  return { log: { log_id, ...log, state: view.state }, handleId: handle.id, version: lastSeq + handle.machines.seq };
}
