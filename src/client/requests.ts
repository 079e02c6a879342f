// What the client's methods take. Fields that go to the server keep the API's names.
import type { UserdataCheck, Caller, Delivery, Handle, Machine, Signal, Webhook } from "../api/responses.js";
import type { SettingInputs } from "../handles/settings/table.js";

export type State = Handle["state"];
export type MachineState = Machine["state"];
export type FeedPart = "handle" | "events" | "machines" | "output";
export type Role = Caller["role"];
export type WebhookEvent = Webhook["events"][number];

/** Seconds, or text such as "10m", "1h30m" or "PT15M". */
export type Duration = number | string;

export interface CallOptions {
  signal?: AbortSignal;
}

export type HandleSettings = SettingInputs;

export interface HandleChanges extends HandleSettings {
  /** Sets these labels, and leaves the others. */
  add_labels?: Readonly<Record<string, string>>;
  /** Takes the labels with these keys off, before any are added. */
  remove_labels?: readonly string[];
}

export interface PutOptions extends CallOptions {
  /** Changes nothing, and throws `handle_settled`, if the handle has settled already. */
  refuse_settled?: boolean;
  /** Begins the next generation of a handle that exists, with no signals and a new token. */
  reset?: boolean;
  /** A lower count does not mean that machines have left, so every success goes on counting. */
  keep_successes?: boolean;
}

export interface PatchOptions extends PutOptions {
  /** Creates the handle if there is none. */
  create?: boolean;
}

export interface SignalFields {
  /** SUCCESS, unless this or `exit_code` is given. */
  status?: Signal["status"];
  exit_code?: number;
  id?: string;
  reason?: string;
  data?: unknown;
  log?: string;
}

export interface PageQuery extends CallOptions {
  /** Items in a page: 100 unless given, 1,000 at most. */
  limit?: number;
  cursor?: string;
}

export interface HandleQuery extends PageQuery {
  state?: State | readonly State[];
  /** Each as `key=value`. All must match. */
  label?: string | readonly string[];
  prefix?: string;
  /** Lists every project that the key reaches. */
  all_projects?: boolean;
  /**
   * "newest" unless given. "deadline" lists pending handles alone, the nearest deadline first. "settled" lists the
   * others, the last to settle first.
   */
  sort?: "newest" | "deadline" | "settled";
}

export interface SignalQuery extends PageQuery {
  /** Just this machine's. */
  id?: string;
  status?: Signal["status"];
  /** Leaves out `data` and `log`. */
  brief?: boolean;
}

export interface EventQuery extends PageQuery {
  /** The last `seq` that was seen. */
  after?: number;
  /** Seconds to wait for the next event when there is none. */
  timeout?: number;
  order?: "asc" | "desc";
  /** Just this machine's. */
  id?: string;
}

export interface MachineQuery extends PageQuery {
  /** Just this machine. */
  id?: string;
  state?: MachineState | readonly MachineState[];
}

export interface FleetQuery extends CallOptions {
  /** Adds the last lines of each cause's first machines, and of those that are unfinished. Not for a read key. */
  logs?: boolean;
}

export interface MachineFilter extends CallOptions {
  state?: MachineState | readonly MachineState[];
  /** A part of the id, in any letter case. */
  search?: string;
  /** Just those that failed with this `cause` of the fleet's `failures`. */
  cause?: string;
  /** Just those that have no result and are in this stage, or failed in it. */
  stage?: string;
  /** Just those that are or were far longer in a stage than is usual. */
  slow?: boolean;
}

export interface MachineSearch extends MachineFilter {
  /** How many to pass over. */
  offset?: number;
  /** 100 unless given, 200 at most. */
  limit?: number;
}

export interface ChangesQuery extends CallOptions {
  /** The `next` of the answer before. Without one, it answers at once. */
  cursor?: string;
  /** Seconds to wait when nothing has changed. */
  timeout?: number;
  /** Watches every project that the key reaches. */
  all_projects?: boolean;
}

export interface MachineLogQuery extends CallOptions {
  /** The `next` of the answer before. */
  after?: number;
  /** Seconds to wait for more output when there is none. */
  timeout?: number;
}

export interface FeedQuery extends CallOptions {
  /** Events and machines unless given. "handle" alone passes over all that has happened. Output is not for a read key. */
  include?: FeedPart | readonly FeedPart[];
  /** The `next` of the page before, or a fleet's `cursor`. */
  cursor?: string;
  /** Seconds to wait when there is nothing to tell. */
  timeout?: number;
}

export interface RejectionQuery extends PageQuery {
  handle?: string;
  /** With `handle`: none from before a reset, or of a deleted handle of that name. */
  this_round?: boolean;
  /** With `handle`: just this machine's. */
  id?: string;
  code?: string;
  /** The beginning of a handle's name. */
  handle_prefix?: string;
  /** The beginning of a code or of a cause. */
  code_prefix?: string;
  /** An RFC 3339 time, or a duration back from now. */
  since?: string;
}

export interface DeliveryQuery extends PageQuery {
  state?: Delivery["state"];
}

export interface PollQuery extends CallOptions {
  /** Seconds for which the server holds the request. Node's fetch gives up after 300. */
  timeout?: number;
  /** Waits for this one machine. */
  id?: string;
}

export interface VerdictRequest extends PollQuery {
  /** Starts a held clock, and without a cursor reopens a handle that ended badly. */
  start?: boolean;
  /** That of the last answer in this wait. */
  cursor?: string;
  /** Fails if the handle succeeds with fewer. */
  count?: number;
  /** Adds the data to a success. */
  data?: boolean;
}

export interface Revision extends CallOptions {
  /** Any text that changes whenever the machine is built anew. */
  revision: string;
  /** For a machine that is rebuilt with the userdata that it had. */
  keep_token?: boolean;
  /** For a machine that is running already. */
  keep_result?: boolean;
  /** For a rollback: the token that this revision had, which is made good again. */
  token?: string;
}

export interface Forgetting extends CallOptions {
  /** Leaves the id's bound token good. */
  keep_token?: boolean;
  /** Does nothing unless the id is at this revision. */
  revision?: string;
}

/** Give `machines` or `group`. A name is anything that changes when its machine is replaced, such as its cloud's id. */
export interface Instances extends CallOptions {
  /** Each id's machine. In a plan, null says that not even the ids are known. */
  machines?: Readonly<Record<string, string | null>> | null;
  /** The machines that share the handle's own token. */
  group?: readonly (string | null)[];
  /** No machine has changed yet, and null stands for one that is about to be made. */
  planned?: boolean;
  /** With `planned`: this plan's id. It then counts only once it is among the `applied`. */
  plan?: string;
  /** The last plans that were applied, up to 8 and oldest first, with the one that is being applied. */
  applied?: readonly string[];
}

export interface Retirement extends CallOptions {
  /** Up to 100 ids to forget, unless they have signalled since the checkpoint. */
  ids?: readonly string[];
  /** At most so many of the other earlier successes go on counting. */
  keep?: number;
  /** Leaves the checkpoint open for another call. */
  more?: boolean;
}

/** Text, or a file's bytes, which may be gzip or UTF-16. */
export type Userdata = string | Uint8Array<ArrayBuffer>;

export interface UserdataQuery extends CallOptions {
  /** Without one, the userdata's kind decides. */
  format?: UserdataCheck["format"];
  id?: string;
  /** A private certificate authority, in PEM, for the machine to trust. */
  ca?: string;
  /** Success waits for each: `tcp:PORT`, `tcp:HOST:PORT`, a URL, `unit:NAME` or `cmd:COMMAND`. */
  ready?: string | readonly string[];
  ready_timeout?: Duration;
  /** The cloud-init modules whose failure is tolerated. */
  ignore?: string | readonly string[];
  /** Which output the machine sends. "live" unless given. */
  logs?: "live" | "keep" | "failure" | "none";
  /** A URL for the wrapper's own requests, or "none" to ignore the machine's proxy. */
  proxy?: string;
  encoding?: "gzip" | "base64" | "gzip+base64";
}

export interface WebhookSettings {
  url: string;
  socket_path?: string | null;
  events?: readonly WebhookEvent[];
}
