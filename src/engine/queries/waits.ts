// Answers many waits on one handle in one transaction. What their answers share is built once: the reason, the lists of
// ids and the data. The last two are left out when the caller still holds them from an earlier call.
import { endedBadly, type Handle, type SignalRecord } from "../../handles/handle.js";
import { mayBeStale } from "../../handles/replacement/checkpoint.js";
import { foldId } from "../../signals/id.js";
import type { Status } from "../../signals/signal.js";
import type { Sql } from "../../store/database.js";
import { PAGE_BYTES } from "../../store/statements.js";
import { findDeletedNames } from "../../store/tables/deleted-handles.js";
import { readResultIds } from "../../store/tables/events.js";
import { readSpelling } from "../../store/tables/expected.js";
import { findHandleVersions, type StoredHandle } from "../../store/tables/handles.js";
import { findSignals, findSignalSizes } from "../../store/tables/signals.js";
import { readSnapshots } from "../../store/tables/snapshots.js";
import { findCurrent, toHandleKey, type HandleRef } from "../loaders/current-handle.js";
import { buildDataMap, estimateDataBytes } from "../loaders/data-map.js";
import { readIdLists, readReason, type IdLists } from "../loaders/reports.js";

export interface Wait {
  /** The machine that is waited for. Without one, the wait is for the handle to settle. */
  readonly id?: string;
  /** How far the handle had come when the waiter last read it. It hears the first verdict after that. */
  readonly seenSeq?: number;
  /** The wait is over, so it is answered however the handle stands. */
  readonly isLast: boolean;
  /** When the answer includes the handle's data. */
  readonly data: "never" | "onSuccess" | "always";
}

/** A handle, or a snapshot of it, as some of the answers show it. */
export interface WaitView {
  /** Names these contents: two views of one version have the same lists and data. */
  readonly version: string;
  readonly handle: Handle;
  readonly reason: string;
  lists?: IdLists;
  data?: Uint8Array[];
}

export type WaitAnswer =
  /** `signal` is the result of the machine that was waited for, if it has one. */
  | { readonly version: string; readonly signal?: SignalRecord; readonly hasData: boolean }
  /** There is nothing to tell: the wait goes on, unless the handle is gone. */
  | "nothing"
  /** This call has read as many bytes of signals as it should, so ask again. */
  | "later";

export interface WaitsInput {
  readonly ref: HandleRef;
  readonly waits: readonly Wait[];
  /** The versions whose lists and data the caller holds. */
  readonly held: { readonly lists?: string; readonly data?: string };
  /** If more data than this would have to be built, nothing is, and the answer says how much it would be. */
  readonly roomBytes: number;
}

/** What a wait has found in one version of the handle. */
interface Finding {
  readonly stored: StoredHandle;
  readonly result?: { readonly id: string; readonly status: Status; readonly bytes: number };
}

const toVersion = ({ pk, lastSeq }: StoredHandle) => `${pk}:${lastSeq}`;

/** Adds to `findings` the waits that this version of the handle answers. */
async function findAnswers(
  sql: Sql,
  stored: StoredHandle,
  waits: Wait[],
  findings: Map<Wait, Finding>,
  isLive: boolean,
) {
  const ids = [...new Set(waits.flatMap(({ id }) => id ?? []))];
  const spell = await readSpelling(sql, stored, ids);
  const keys = ids.map((id) => ({ handle_pk: stored.pk, id: spell(id) ?? id }));
  const sizes = await findSignalSizes(sql, keys);
  const standing = sizes.filter(
    ({ status, at_ms }) => status !== "PROGRESS" && !mayBeStale(stored.handle, { status, atMs: at_ms }),
  );
  const results = new Map(standing.map((size) => [size.id, size]));
  const { state } = stored.handle;
  for (const wait of waits) {
    const result = wait.id === undefined ? undefined : results.get(spell(wait.id) ?? wait.id);
    const hasEnded = wait.id === undefined ? state !== "pending" : result !== undefined || endedBadly(state);
    if (hasEnded || (isLive && wait.isLast)) findings.set(wait, { stored, result });
  }
}

/** The handle still has the settlement that the snapshot shows, and has heard more failures. */
const hasFailedSince = (old: Handle, live: Handle) =>
  old.settledMs !== null &&
  old.settledMs === live.settledMs &&
  old.generation === live.generation &&
  old.tally.failures < live.tally.failures;

/** Looks in each snapshot since a wait's last read, oldest first, and then in the handle itself. */
async function findFirstAnswers(sql: Sql, { ref, waits }: WaitsInput, live: StoredHandle | undefined) {
  const findings = new Map<Wait, Finding>();
  const { id, project, name } = ref;
  const oldestSeq = Math.min(...waits.map(({ seenSeq }) => seenSeq ?? Infinity));
  const snapshots =
    id === undefined || oldestSeq === Infinity ? [] : await readSnapshots(sql, { id, project, name }, oldestSeq);
  for (const snapshot of snapshots) {
    if (live !== undefined && hasFailedSince(snapshot.handle, live.handle)) continue;
    const behind = waits.filter((wait) => !findings.has(wait) && (wait.seenSeq ?? Infinity) < snapshot.lastSeq);
    await findAnswers(sql, snapshot, behind, findings, false);
  }
  const unanswered = waits.filter((wait) => !findings.has(wait));
  if (live !== undefined) await findAnswers(sql, live, unanswered, findings, true);
  return findings;
}

function needsData({ id, data }: Wait, { stored, result }: Finding): boolean {
  const hasSucceeded = id === undefined ? stored.handle.state === "succeeded" : result?.status === "SUCCESS";
  return data === "always" || (data === "onSuccess" && hasSucceeded);
}

/** Reads the results that were found, up to a page's bytes. Gives a function that looks one up. */
async function loadResults(sql: Sql, findings: Iterable<Finding>) {
  const keys = new Map<string, { handle_pk: number; id: string }>();
  let bytes = 0;
  for (const { stored, result } of findings) {
    if (result === undefined || bytes >= PAGE_BYTES || keys.has(`${stored.pk} ${result.id}`)) continue;
    keys.set(`${stored.pk} ${result.id}`, { handle_pk: stored.pk, id: result.id });
    bytes += result.bytes;
  }
  const found = await findSignals(sql, [...keys.values()]);
  const records = new Map(found.map(({ handlePk, record }) => [`${handlePk} ${record.id}`, record]));
  return ({ pk }: StoredHandle, id: string) => records.get(`${pk} ${id}`);
}

/** An id can come from a caller's cursor, and so may be that of a handle in another project. */
async function isNamedRightly(sql: Sql, { id, project, name }: HandleRef, live: StoredHandle | undefined) {
  const known = live?.handle ?? (await findDeletedNames(sql, id === undefined ? [] : [id]))[0];
  return known?.project === project && known.name === name;
}

export async function readWaits(sql: Sql, input: WaitsInput) {
  const { ref, waits, held, roomBytes } = input;
  const { stored: found, nowMs } = await findCurrent(sql, toHandleKey(ref));
  const isOwn = await isNamedRightly(sql, ref, found);
  const live = isOwn ? found : undefined;
  const findings = isOwn ? await findFirstAnswers(sql, input, live) : new Map<Wait, Finding>();

  const withData = new Set([...findings].filter((entry) => needsData(...entry)).map(([, { stored }]) => stored));
  const unbuilt = [...withData].filter((stored) => toVersion(stored) !== held.data);
  const neededBytes = unbuilt.reduce((sum, { handle }) => sum + estimateDataBytes(handle), 0);
  if (neededBytes > roomBytes) return { neededBytes };

  const views: WaitView[] = [];
  const buffers: ArrayBuffer[] = [];
  for (const stored of new Set([...findings.values()].map((finding) => finding.stored))) {
    const view: WaitView = {
      version: toVersion(stored),
      handle: stored.handle,
      reason: await readReason(sql, stored, nowMs),
    };
    if (view.version !== held.lists) view.lists = await readIdLists(sql, stored);
    if (unbuilt.includes(stored)) {
      const chunks = await buildDataMap(sql, stored.pk, stored.handle);
      view.data = chunks;
      buffers.push(...chunks.map(({ buffer }) => buffer));
    }
    views.push(view);
  }

  const findResult = await loadResults(sql, findings.values());
  const answers = waits.map((wait): WaitAnswer => {
    const finding = findings.get(wait);
    if (finding === undefined) return "nothing";
    const signal = finding.result && findResult(finding.stored, finding.result.id);
    if (finding.result !== undefined && signal === undefined) return "later";
    return { version: toVersion(finding.stored), signal, hasData: needsData(wait, finding) };
  });
  return { current: live && { handle: live.handle, lastSeq: live.lastSeq }, views, answers, buffers };
}

/**
 * Tells how far each of these handles has come, and which ids have had a result since `resultsAfterSeq`. It leaves out
 * the handles that are gone.
 */
export async function readNews(
  sql: Sql,
  { handles }: { handles: readonly { id: string; resultsAfterSeq?: number }[] },
) {
  const asked = new Map(handles.map(({ id, resultsAfterSeq }) => [id, resultsAfterSeq ?? Infinity]));
  const news = [];
  for (const { pk, ...version } of await findHandleVersions(sql, [...asked.keys()])) {
    const afterSeq = asked.get(version.id) ?? Infinity;
    const resultIds = afterSeq < version.lastSeq ? (await readResultIds(sql, pk, afterSeq)).map(foldId) : [];
    news.push({ ...version, resultIds });
  }
  return news;
}
