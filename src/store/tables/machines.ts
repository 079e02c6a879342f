// The machines table: a row for each id that has beaten or sent progress. Rows are changed only under their handle's lock.
import type { Outline } from "../../machines/fleet/roster.js";
import { getKeptWeight, getStageStartMs, type Beats, type Machine, type Stage } from "../../machines/machine.js";
import type { Sql } from "../database.js";
import { updateChanged } from "../statements.js";
import { hiddenProjects } from "./handles.js";

export type MachineKey = { readonly handle_pk: number; readonly id: string };

export type MachineRow = MachineKey & {
  pk: string;
  state: Machine["state"];
  seq: number;
  first_seen_ms: number;
  last_seen_ms: number;
  stage_ms: number;
  rebooting: number;
  due_ms: number | null;
  lost_ms: number | null;
  expires_ms: number | null;
  output_weight: number;
  beats: string | null;
  stages: string;
};

export interface StoredMachine {
  readonly machine: Machine;
  readonly row: MachineRow;
}

/** This is spelled as in the partial indexes, which serve only queries that repeat it. */
const UNFINISHED = "state IN ('booting', 'lost')";

export const toMachinePk = (handlePk: number, { number }: Machine) => `${handlePk}.${number}`;

function parseMachineRow(row: MachineRow): StoredMachine {
  const machine = {
    number: Number(row.pk.slice(row.pk.indexOf(".") + 1)),
    id: row.id,
    state: row.state,
    firstSeenMs: row.first_seen_ms,
    lastSeenMs: row.last_seen_ms,
    stages: JSON.parse(row.stages) as Stage[],
    isRebooting: row.rebooting === 1,
    beats: row.beats === null ? null : (JSON.parse(row.beats) as Beats),
    dueMs: row.due_ms,
    lostMs: row.lost_ms,
    expiresMs: row.expires_ms,
  };
  return { machine, row };
}

export function toMachineRow(handlePk: number, machine: Machine, seq: number): MachineRow {
  return {
    pk: toMachinePk(handlePk, machine),
    handle_pk: handlePk,
    id: machine.id,
    state: machine.state,
    seq,
    first_seen_ms: machine.firstSeenMs,
    last_seen_ms: machine.lastSeenMs,
    stage_ms: getStageStartMs(machine),
    rebooting: Number(machine.isRebooting),
    due_ms: machine.dueMs,
    lost_ms: machine.lostMs,
    expires_ms: machine.expiresMs,
    output_weight: getKeptWeight(machine),
    beats: machine.beats && JSON.stringify(machine.beats),
    stages: JSON.stringify(machine.stages),
  };
}

export async function findMachines(sql: Sql, keys: readonly (MachineKey | { pk: string })[]): Promise<StoredMachine[]> {
  return (await sql.find<MachineRow>("machines", keys)).map(parseMachineRow);
}

/** A change with no `before` adds a row, and one with no `after` deletes it. */
export async function saveMachines(sql: Sql, changes: readonly { before?: MachineRow; after?: MachineRow }[]) {
  await sql.remove(
    "machines",
    changes.flatMap(({ before, after }) => (before && !after ? { pk: before.pk } : [])),
  );
  await updateChanged(
    sql,
    "machines",
    changes.flatMap(({ before, after }) => (before && after ? { before, after } : [])),
  );
  await sql.insert(
    "machines",
    changes.flatMap(({ before, after }) => (after && !before ? after : [])),
  );
}

async function select(sql: Sql, handlePk: number, rest: string, ...values: (string | number)[]) {
  const text = `SELECT * FROM machines WHERE handle_pk = ? AND ${rest} LIMIT ?`;
  return (await sql.query<MachineRow>(text, [handlePk, ...values])).map(parseMachineRow);
}

/** Gives the next machines in the order of their ids. */
export function readMachinePage(sql: Sql, handlePk: number, afterId: string, limit: number) {
  return select(sql, handlePk, "id > ? ORDER BY id", afterId, limit);
}

/** Gives the machines that can be lost, the first that may be first. */
export function readNearestDue(sql: Sql, handlePk: number, limit: number) {
  return select(sql, handlePk, "due_ms IS NOT NULL ORDER BY due_ms", limit);
}

/** Gives the machines that beat and are in this state, those that have been in their stage for longest first. */
export function readLongestInStage(sql: Sql, handlePk: number, state: "booting" | "lost", limit: number) {
  const where = `state = ? AND ${UNFINISHED} AND stage_ms >= 0 AND beats IS NOT NULL`;
  return select(sql, handlePk, `${where} ORDER BY stage_ms, id`, state, limit);
}

export function readChangedMachines(sql: Sql, handlePk: number, afterSeq: number, limit: number) {
  return select(sql, handlePk, "seq > ? AND seq > 0 ORDER BY seq", afterSeq, limit);
}

async function selectOutlines(sql: Sql, handlePk: number, rest: string, after: string | number, limit: number) {
  const rows = await sql.query<MachineRow>(
    `SELECT id, state, seq, first_seen_ms, last_seen_ms, stages FROM machines WHERE handle_pk = ? AND ${rest} LIMIT ?`,
    [handlePk, after, limit],
  );
  return rows.map(({ id, state, seq, first_seen_ms, last_seen_ms, stages }): Outline & { seq: number } => ({
    id,
    state,
    seq,
    firstSeenMs: first_seen_ms,
    lastSeenMs: last_seen_ms,
    stages: JSON.parse(stages) as Stage[],
  }));
}

export function readOutlinePage(sql: Sql, handlePk: number, afterId: string, limit: number) {
  return selectOutlines(sql, handlePk, "id > ? ORDER BY id", afterId, limit);
}

export function readChangedOutlines(sql: Sql, handlePk: number, afterSeq: number, limit: number) {
  return selectOutlines(sql, handlePk, "seq > ? AND seq > 0 ORDER BY seq", afterSeq, limit);
}

export function readHeavyMachines(sql: Sql, handlePk: number, mostWeight: number, limit: number) {
  return select(sql, handlePk, "output_weight > ? ORDER BY output_weight DESC", mostWeight, limit);
}

/** Gives the machines whose output is due to be deleted. Those of deleted handles go with their handles. */
export function listExpiredOutput(sql: Sql, nowMs: number, limit: number) {
  return sql.query<MachineKey & { handle_id: string; bytes: number }>(
    `SELECT handle_pk, machines.id, handles.id AS handle_id, output_weight AS bytes
     FROM machines JOIN handles ON handles.pk = handle_pk
     WHERE machines.expires_ms <= ? AND project NOT IN (?, ?) ORDER BY machines.expires_ms LIMIT ?`,
    [nowMs, ...Object.values(hiddenProjects), limit],
  );
}

const IDS_BY_STATE = {
  booting: `machines WHERE state = 'booting' AND ${UNFINISHED}`,
  lost: `machines WHERE state = 'lost' AND ${UNFINISHED}`,
  succeeded: "signals WHERE status = 'SUCCESS'",
  failed: "signals WHERE status = 'FAILURE' AND status <> 'SUCCESS'",
  // These are no joins, for the reason that expected.ts gives.
  missing: `expected
    WHERE (SELECT 1 FROM signals WHERE signals.handle_pk = expected.handle_pk AND signals.id = expected.id) IS NULL
    AND (SELECT 1 FROM machines WHERE machines.handle_pk = expected.handle_pk AND machines.id = expected.id) IS NULL`,
};

/** Gives the next ids of the machines that are in any of these states, of which there must be one. */
export async function listMachineIds(
  sql: Sql,
  handlePk: number,
  states: readonly (keyof typeof IDS_BY_STATE)[],
  afterId: string,
  limit: number,
): Promise<string[]> {
  const parts = states.map(
    (state) =>
      `SELECT id FROM (SELECT id FROM ${IDS_BY_STATE[state]} AND handle_pk = ? AND id > ? ORDER BY id LIMIT ?) AS part`,
  );
  const values = [...states.flatMap(() => [handlePk, afterId, limit]), limit];
  const rows = await sql.query<{ id: string }>(`${parts.join(" UNION ALL ")} ORDER BY id LIMIT ?`, values);
  return rows.map(({ id }) => id);
}
