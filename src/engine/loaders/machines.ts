// Reads machines as they are shown, and their output.
import { mayBeStale } from "../../handles/replacement/checkpoint.js";
import type { Machine } from "../../machines/machine.js";
import { hasExpired, MACHINE_OUTPUT_BYTES, readAfter } from "../../machines/output.js";
import { showMachine, type MachineResult, type MachineView } from "../../machines/view.js";
import type { Sql } from "../../store/database.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { findMachines, toMachinePk } from "../../store/tables/machines.js";
import { readPieces } from "../../store/tables/output.js";
import { findResults, findSignalLogs } from "../../store/tables/results.js";

interface FoundMachine {
  readonly view: MachineView;
  readonly machine: Machine | undefined;
  readonly result: MachineResult | undefined;
}

/** Gives a machine for each id, in order. One that was never heard is missing. */
export async function readMachines(sql: Sql, { pk, handle }: StoredHandle, ids: readonly string[], nowMs: number) {
  const keys = ids.map((id) => ({ handle_pk: pk, id }));
  const records = handle.machines.known === 0 ? [] : await findMachines(sql, keys);
  const machines = new Map(records.map(({ machine }) => [machine.id, machine]));
  const results = new Map((await findResults(sql, keys)).map((result) => [result.id, result]));
  return ids.map((id): FoundMachine => {
    const [machine, result] = [machines.get(id), results.get(id)];
    const isStale = result !== undefined && mayBeStale(handle, result);
    return { view: showMachine(id, machine, result, isStale, nowMs), machine, result };
  });
}

export const hasLiveOutput = (machine: Machine | undefined) => (machine?.beats?.output.weight ?? 0) > 0;

/** Gives the `log` of each of these ids' latest signal, where it has one. */
export async function readSignalLogs(sql: Sql, { pk }: StoredHandle, ids: readonly string[]) {
  const keys = ids.map((id) => ({ handle_pk: pk, id }));
  return new Map((await findSignalLogs(sql, keys)).map(({ id, log }) => [id, log]));
}

/** Gives a machine's live output after a position: all that is kept of it, or what came in its last `bytes`. */
export async function readLiveOutput(
  sql: Sql,
  { pk }: StoredHandle,
  machine: Machine | undefined,
  after: number,
  nowMs: number,
  bytes = MACHINE_OUTPUT_BYTES,
) {
  if (!machine?.beats) return readAfter([], 0, after);
  const { position, storedTo, weight } = machine.beats.output;
  if (hasExpired(machine, nowMs)) return readAfter([], position, after);
  // A piece weighs no less than its bytes, and one that is short far more.
  const fromWeight = Math.max(0, weight - 2 * MACHINE_OUTPUT_BYTES);
  const fromPosition = Math.max(after > position ? 0 : after, bytes < MACHINE_OUTPUT_BYTES ? storedTo - bytes : 0);
  const pieces = await readPieces(sql, toMachinePk(pk, machine), fromWeight, fromPosition);
  return readAfter(pieces, position, after);
}
