// The only way from the service to storage: named commands and queries, each one transaction, with plain data in and
// out. So the engine can run in another thread, and the service knows no SQL. Comments elsewhere also say "engine" for
// a deployment tool that waits, such as Heat or OpenTofu. This one is the storage engine.
import type { Handle } from "../handles/handle.js";
import type { ChangeListener } from "../store/database.js";
import type { NamedOutage, Run } from "../store/tables/outages.js";
import type { Outcome } from "../threads/rpc.js";
import type { commands, queries } from "./catalog.js";

export type { Arrival, Delayed, Refused } from "./commands/ingest/arrivals.js";
export type { AcceptedCall } from "./commands/ingest/calls.js";
export type { Accepted, Receipt } from "./commands/ingest/signals.js";
export type { ChangedHandle } from "./commands/common.js";
export type { RoundOptions } from "./commands/settings.js";
export type { HandleRef } from "./loaders/current-handle.js";
export type { Watched } from "./queries/projects.js";
export type { DataAnswer } from "./queries/data-reads.js";
export type { Wait, WaitAnswer, WaitView } from "./queries/waits.js";
export type { IdLists, Report } from "./loaders/reports.js";
export type { ProjectName } from "../store/database.js";
export type { DeliveryRow, DeliverySummary } from "../store/tables/deliveries.js";
export type { StoredEvent } from "../store/tables/events.js";
export type { ApiKeyRow, SigningKeyRow } from "../store/tables/keys.js";
export type { NamedOutage, Run } from "../store/tables/outages.js";
export type { ListedRejection } from "./queries/rejections.js";
export type { Webhook } from "../store/tables/webhooks.js";

type Operations = typeof commands & typeof queries;

export type CommandName = keyof typeof commands;
export type QueryName = keyof typeof queries;
export type Input<Name extends keyof Operations> =
  Parameters<Operations[Name]> extends [unknown, infer Given] ? Given : undefined;
export type Output<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>;

export type Settlement = Pick<Handle, "project" | "name" | "state" | "startedMs" | "settledMs">;

/** A machine that was lost, and its handle. */
export type Loss = Pick<Handle, "project" | "name"> & { readonly id: string };

/** What a command has committed. Each settlement is in the effects of one command, on one node. */
export interface Effects {
  readonly changedIds: readonly string[];
  /** Whether any project's lists of handles or rejections have changed. */
  readonly changesLists: boolean;
  readonly settled: readonly Settlement[];
  readonly lost: readonly Loss[];
}

export type Reply<Value> =
  | { readonly output: Value; readonly effects?: Effects }
  /** Nothing was done, since these handles are overdue or have tasks left. Run `advanceHandles`, and ask again. */
  | { readonly blockedBy: readonly string[] };

/** What a node knows of its own outages and has yet to store. */
export interface UptimeRecord {
  readonly run: Run;
  readonly outages: readonly NamedOutage[];
  /** While machines beat: when the node last ran, by Date.now(). After a pause, a command can run before it does again. */
  readonly awakeMs?: number | undefined;
  readonly isStopped?: boolean;
}

/** No call rejects. An outage is a failure with the code `unavailable`, and any other failure is a definite rollback. */
export interface Engine {
  readonly hasOtherNodes: boolean;
  /** So many signals are worth a transaction at once, while more are still being read. */
  readonly worthwhileBatch: number;
  /** Resolves with the cause if a thread of the engine dies. It does not recover from that. */
  readonly died: Promise<Error>;
  run<Name extends CommandName>(name: Name, input: Input<Name>): Promise<Outcome<Reply<Output<Name>>>>;
  query<Name extends QueryName>(name: Name, input: Input<Name>): Promise<Outcome<Reply<Output<Name>>>>;
  /** Fails while the database cannot be written to, or has no room for a signal. */
  check(): Promise<Outcome<void>>;
  reclaimSpace(): Promise<Outcome<void>>;
  /**
   * An outage of storage cannot be stored while it lasts, and the first transaction after it may be one that times a
   * handle out. So each such transaction first stores the latest record that was given here.
   */
  setUptime(record: UptimeRecord): void;
  onRemoteChange(listener: ChangeListener): void;
  close(): Promise<void>;
}
