// Lets one handle's machines read another's data.
import type { Claims } from "../../auth/tokens.js";
import { findReaderOrigin, isHeldBack, type ReaderOrigin } from "../../handles/replacement/plans.js";
import { describeMissingField, judgeRead, pickField } from "../../handles/reports/data-reads.js";
import type { DataRead } from "../../machines/calls.js";
import type { Problem } from "../../problems/problem.js";
import type { ProjectName, Sql } from "../../store/database.js";
import { resolveId } from "../../store/tables/expected.js";
import { findHandles, type StoredHandle } from "../../store/tables/handles.js";
import { findSignals } from "../../store/tables/signals.js";
import { findTokensById } from "../../store/tables/tokens.js";
import { isTokenGood } from "../commands/ingest/arrivals.js";
import { findCurrent } from "../loaders/current-handle.js";
import { buildDataMap, estimateDataBytes } from "../loaders/data-map.js";

/** Gives undefined unless the token is good and its handle's `reads` has the name. */
export async function findReader(sql: Sql, { claims, name }: { claims: Claims; name: string }) {
  const { stored } = await findCurrent(sql, { id: claims.handleId });
  if (!stored?.handle.settings.reads?.includes(name)) return undefined;
  const [token] = await findTokensById(sql, [claims.tokenId]);
  if (!isTokenGood(token, stored, claims)) return undefined;
  const { handle, eventCounts } = stored;
  return {
    project: handle.project,
    ownerChanges: eventCounts.life ?? 0,
    origin: findReaderOrigin(handle, token.revision !== null),
  };
}

export async function hasHandle(sql: Sql, named: ProjectName): Promise<boolean> {
  return (await findHandles(sql, [named])).length > 0;
}

export type DataAnswer =
  /** There is nothing yet. `current` is undefined while no handle has the name. */
  | { readonly current: { readonly id: string; readonly lastSeq: number } | undefined }
  /** The handle's machines are being replaced. */
  | { readonly isHeldBack: true }
  | { readonly problem: Problem }
  | { readonly isText: boolean; readonly chunks: Uint8Array[]; readonly buffers: ArrayBuffer[] }
  /** The data would take more than the room that was given, so nothing was built. */
  | { readonly neededBytes: number };

const toAnswer = (chunks: Uint8Array<ArrayBuffer>[], isText: boolean): DataAnswer => ({
  isText,
  chunks,
  buffers: chunks.map(({ buffer }) => buffer),
});

/** A machine has no JSON tool, so text comes as it is. */
function showValue(json: string): DataAnswer {
  const isText = json.startsWith('"');
  return toAnswer([new TextEncoder().encode(isText ? (JSON.parse(json) as string) : json)], isText);
}

async function findRecord(sql: Sql, stored: StoredHandle, id: string) {
  const spelled = await resolveId(sql, stored, id);
  return (await findSignals(sql, [{ handle_pk: stored.pk, id: spelled }]))[0]?.record;
}

/** The caller must have checked with `findReader`, and must check again before it passes the answer on. */
export async function readOthersData(
  sql: Sql,
  { project, origin, read, roomBytes }: { project: string; origin: ReaderOrigin; read: DataRead; roomBytes: number },
): Promise<DataAnswer> {
  const { name, id, field } = read;
  const { stored } = await findCurrent(sql, { project, name });
  if (stored === undefined) return { current: undefined };
  const { handle, lastSeq } = stored;
  if (isHeldBack(handle, origin)) return { isHeldBack: true };
  const record = id === null ? undefined : await findRecord(sql, stored, id);
  const verdict = judgeRead(read, handle, record);
  if (verdict === "pending") return { current: { id: handle.id, lastSeq } };
  if (verdict !== "ready") return { problem: verdict };

  let json: string | undefined = record?.dataJson ?? "null";
  if (id !== null) {
    if (field !== null) json = pickField(json, field);
  } else if (field !== null) {
    const ofField = await findRecord(sql, stored, field);
    json = ofField?.status === "SUCCESS" ? (ofField.dataJson ?? "null") : undefined;
  } else {
    const neededBytes = estimateDataBytes(handle);
    if (neededBytes > roomBytes) return { neededBytes };
    return toAnswer(await buildDataMap(sql, stored.pk, handle, "successes"), false);
  }
  return json === undefined ? { problem: describeMissingField(read) } : showValue(json);
}
