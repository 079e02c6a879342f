// Reads machines as they are shown, and their output.
import type { Machine } from "../machines/machine.js";
import { hasExpired, MACHINE_OUTPUT_BYTES, readAfter } from "../machines/output.js";
import { showMachine, type MachineView } from "../machines/view.js";
import type { Sql } from "../store/database.js";
import type { StoredHandle } from "../store/tables/handles.js";
import { findMachines, toMachinePk } from "../store/tables/machines.js";
import { readPieces } from "../store/tables/output.js";
import { findResults, findSignalLogs } from "../store/tables/signals.js";

export interface FoundMachine {
  readonly view: MachineView;
  readonly machine: Machine | undefined;
}

/** Gives a machine for each id, in order. One that was never heard is missing. */
export async function readMachines(sql: Sql, { pk, handle }: StoredHandle, ids: readonly string[], nowMs: number) {
  const keys = ids.map((id) => ({ handle_pk: pk, id }));
  const records = handle.machines.known === 0 ? [] : await findMachines(sql, keys);
  const machines = new Map(records.map(({ machine }) => [machine.id, machine]));
  const results = new Map((await findResults(sql, keys)).map((result) => [result.id, result]));
  return ids.map((id): FoundMachine => {
    const machine = machines.get(id);
    return { view: showMachine(id, machine, results.get(id), nowMs), machine };
  });
}

export const hasLiveOutput = (machine: Machine | undefined) => (machine?.beats?.output.weight ?? 0) > 0;

/** Gives the `log` of each of these ids' latest signal, where it has one. */
export async function readSignalLogs(sql: Sql, { pk }: StoredHandle, ids: readonly string[]) {
  const keys = ids.map((id) => ({ handle_pk: pk, id }));
  return new Map((await findSignalLogs(sql, keys)).map(({ id, log }) => [id, log]));
}

/** Gives a machine's live output after a position. */
export async function readLiveOutput(
  sql: Sql,
  { pk }: StoredHandle,
  machine: Machine | undefined,
  after: number,
  nowMs: number,
) {
  if (!machine?.beats) return readAfter([], 0, after);
  const { position, weight } = machine.beats.output;
  if (hasExpired(machine, nowMs)) return readAfter([], position, after);
  // A piece weighs no less than its bytes, and one that is short far more.
  const fromWeight = Math.max(0, weight - 2 * MACHINE_OUTPUT_BYTES);
  const pieces = await readPieces(sql, toMachinePk(pk, machine), fromWeight, after > position ? 0 : after);
  return readAfter(pieces, position, after);
}
