// The client has a method for each route of the API, named as its operation is. Only `wait` and `followFeed` retry.
import type * as api from "../api/responses.js";
import type { Page } from "../api/responses.js";
import { Connection, toJsonBody, encodeId, encodeSegment, type Call, type ClientOptions } from "./connection.js";
import { renderSignal } from "./json.js";
import type * as ask from "./requests.js";
import { retrying, sleep, type RetryOptions } from "./retry.js";
import { beginWait, finishWait, LEAST_ROUND_MS, POLL_SECONDS, type WaitOptions, type WaitOutcome } from "./wait.js";

export interface FollowOptions extends RetryOptions, Pick<ask.FeedQuery, "include" | "cursor"> {}

const buildHandlePath = (name: string, below = "") => `/v1/handles/${encodeSegment(name)}${below}`;
const buildWebhookPath = (name: string, below = "") => `/v1/webhooks/${encodeSegment(name)}${below}`;

export class Client {
  readonly #connection: Connection;

  constructor(options: ClientOptions) {
    this.#connection = new Connection(options);
  }

  /** A name in use is an error; without a name the server chooses one. */
  async createHandle(settings: ask.HandleSettings & { name?: string } = {}, options?: ask.CallOptions) {
    return this.#send<api.OwnedHandle>("POST", "/v1/handles", settings, options);
  }

  /** Creates the handle, or brings it to these settings, with defaults for those left out. Safe to repeat. */
  async putHandle(name: string, settings: ask.HandleSettings = {}, options: ask.PutOptions = {}) {
    const { signal, refuse_settled, reset, keep_successes } = options;
    const call = { signal, query: { refuse_settled, reset, keep_successes }, body: toJsonBody(settings) };
    return this.#connection.json<api.ChangedHandle>("PUT", buildHandlePath(name), call);
  }

  /** Changes just the settings given. */
  async patchHandle(name: string, changes: ask.HandleChanges, options: ask.PatchOptions = {}) {
    const { signal, create, refuse_settled, reset, keep_successes } = options;
    const call = { signal, query: { create, refuse_settled, reset, keep_successes }, body: toJsonBody(changes) };
    return this.#connection.json<api.ChangedHandle>("PATCH", buildHandlePath(name), call);
  }

  /** Tells what `patchHandle` would do with these changes now, and changes nothing. */
  async previewChange(name: string, changes: ask.HandleChanges, options?: ask.CallOptions) {
    return this.#send<api.ChangePreview>("POST", buildHandlePath(name, "/preview"), changes, options);
  }

  async getHandle(name: string, options?: ask.CallOptions) {
    return this.#get<api.ShownHandle>(buildHandlePath(name), options);
  }

  listHandles({ state, ...query }: ask.HandleQuery = {}) {
    return this.#list<api.ListedHandle>("/v1/handles", { ...query, state: joinWords(state) });
  }

  async deleteHandle(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.Deletion>("DELETE", buildHandlePath(name), options);
  }

  /** Starts a held clock, or reopens a handle that ended badly. */
  async startHandle(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.ActedHandle>("POST", buildHandlePath(name, "/start"), options);
  }

  /** Moves a pending handle's deadline, for this round. Each call adds to it. */
  async extendHandle(name: string, { signal, ...body }: { by: ask.Duration } & ask.CallOptions) {
    return this.#send<api.Handle>("POST", buildHandlePath(name, "/extend"), body, { signal });
  }

  async cancelHandle(name: string, { signal, ...body }: { reason?: string } & ask.CallOptions = {}) {
    return this.#send<api.ActedHandle>("POST", buildHandlePath(name, "/cancel"), body, { signal });
  }

  /** With `generation`, it does nothing once the handle is past that one, and with `revision` while it is at that. */
  async resetHandle(
    name: string,
    { signal, ...body }: { keep_token?: boolean; generation?: number; revision?: string } & ask.CallOptions = {},
  ) {
    return this.#send<api.ChangedHandle>("POST", buildHandlePath(name, "/reset"), body, { signal });
  }

  /** Gives the handle with its verdict, good or bad, however long that takes and through restarts of the server. */
  async wait(name: string, options: WaitOptions = {}): Promise<WaitOutcome> {
    return finishWait(this, await beginWait(this, name, options), options);
  }

  /** Makes one request of the wait that `wait` repeats. */
  async awaitVerdict(name: string, { signal, ...body }: ask.VerdictRequest = {}) {
    const call = { signal, body: toJsonBody(body), heldSeconds: body.timeout ?? POLL_SECONDS };
    return this.#connection.json<api.Verdict>("POST", buildHandlePath(name, "/wait"), call);
  }

  /** Makes one long poll: the handle as soon as it settles, or as it stands after `timeout`. */
  async poll(name: string, { timeout = POLL_SECONDS, ...query }: ask.PollQuery = {}) {
    return this.#get<api.AwaitedHandle>(buildHandlePath(name, "/wait"), { ...query, timeout });
  }

  /** Makes one long poll that gives the handle with its data, and throws unless it has succeeded. */
  async getResult(name: string, { timeout = POLL_SECONDS, ...query }: ask.PollQuery = {}) {
    return this.#get<api.Result>(buildHandlePath(name, "/result"), { ...query, timeout });
  }

  /** Gives each result's data, by id. */
  async getData(name: string, options?: ask.CallOptions) {
    return this.#get<Record<string, unknown>>(buildHandlePath(name, "/data"), options);
  }

  /** Gives the same as JSON text, with every number as it was sent. */
  async getDataText(name: string, options?: ask.CallOptions) {
    return this.#connection.text("GET", buildHandlePath(name, "/data"), options);
  }

  listSignals(name: string, query: ask.SignalQuery = {}) {
    return this.#list<api.Signal>(buildHandlePath(name, "/signals"), query);
  }

  /** Sends an operator's signal, as fields or as their JSON text. A BigInt in `data` is sent as a number. */
  async sendSignal(name: string, fields: ask.SignalFields | string, options?: ask.CallOptions) {
    return this.#send<api.SignalAnswer>("POST", buildHandlePath(name, "/signals"), renderSignal(fields), options);
  }

  /** Removes an id's result and revokes its bound token, unless `keep_token` is set. */
  async forgetId(name: string, id: string, { signal, ...query }: ask.Forgetting = {}) {
    const path = buildHandlePath(name, `/signals/${encodeId(id)}`);
    return this.#connection.json<api.HandleAfterForgetting>("DELETE", path, { signal, query });
  }

  listEvents(name: string, query: ask.EventQuery = {}) {
    return this.#list<api.Event>(buildHandlePath(name, "/events"), query);
  }

  listMachines(name: string, { state, ...query }: ask.MachineQuery = {}) {
    return this.#list<api.Machine>(buildHandlePath(name, "/machines"), { ...query, state: joinWords(state) });
  }

  /** Gives the output that is kept of one machine. Not for a read key. */
  async getMachineLog(name: string, id: string, query: ask.MachineLogQuery = {}) {
    return this.#get<api.MachineLog>(buildHandlePath(name, `/machines/${encodeId(id)}/log`), query);
  }

  /** Gives all machines at a glance: counts by state, the stages' times, stragglers, and failures by cause. */
  async getFleet(name: string, query: ask.FleetQuery = {}) {
    return this.#get<api.Fleet>(buildHandlePath(name, "/fleet"), query);
  }

  /** Gives any stretch of the machines that match, with their number, for a list that scrolls. */
  async searchMachines(name: string, { state, ...query }: ask.MachineSearch = {}) {
    return this.#get<api.FoundMachines>(buildHandlePath(name, "/fleet/machines"), {
      ...query,
      state: joinWords(state),
    });
  }

  /** Gives the ids of all the machines that match. */
  async searchMachineIds(name: string, { state, ...query }: ask.MachineFilter = {}) {
    return this.#get<api.FoundIds>(buildHandlePath(name, "/fleet/ids"), { ...query, state: joinWords(state) });
  }

  /** Gives how many results had come by each of up to 100 moments. */
  async getArrivals(name: string, options?: ask.CallOptions) {
    return this.#get<api.Arrivals>(buildHandlePath(name, "/arrivals"), options);
  }

  /** Gives one page of what has happened since `cursor`, or without one of all that is kept. */
  async getFeed(name: string, query: ask.FeedQuery = {}) {
    return this.#get<api.Feed>(buildHandlePath(name, "/feed"), query);
  }

  /**
   * Yields the feed page after page, through resets and restarts of the server, until the loop is left. The first page
   * comes at once, and any may be empty. The next request is made only when the loop asks for it.
   */
  async *followFeed(name: string, { include, cursor, ...options }: FollowOptions = {}): AsyncGenerator<api.Feed, void> {
    const { signal } = options;
    let seconds = 0;
    const read = (attempt: number) =>
      this.getFeed(name, { include, cursor, signal, timeout: attempt === 0 ? seconds : 0 });
    for (;;) {
      const nextRoundMs = performance.now() + LEAST_ROUND_MS;
      const feed = await retrying(read, options);
      [cursor, seconds] = [feed.next, feed.more ? 0 : POLL_SECONDS];
      const pauseUntilMs = feed.more ? 0 : nextRoundMs;
      yield feed;
      await sleep(Math.max(pauseUntilMs - performance.now(), 0), signal);
    }
  }

  /** Gives credentials that can signal only as this id. */
  async bindToken(name: string, id: string, options?: ask.CallOptions) {
    return this.#connection.json<api.BoundCredentials>(
      "PUT",
      buildHandlePath(name, `/tokens/${encodeId(id)}`),
      options,
    );
  }

  /** Gives credentials bound to this id. A new revision forgets the id's result and revokes its token. Safe to repeat. */
  async replaceMachine(name: string, id: string, { signal, ...body }: ask.Revision) {
    return this.#send<api.Replacement>("PUT", buildHandlePath(name, `/machines/${encodeId(id)}`), body, {
      signal,
    });
  }

  /** Gives an id's credentials and revision, or without one the handle's. Unlike `bindToken`, it changes nothing. */
  async getToken(name: string, id?: string, options?: ask.CallOptions) {
    return this.#get<api.FoundToken>(buildHandlePath(name, "/token"), { ...options, id });
  }

  /** Names the machines that exist now, or are planned, so that those they replace no longer count. Safe to repeat. */
  async putInstances(name: string, { signal, ...body }: ask.Instances) {
    return this.#send<api.HandleWithInstances>("PUT", buildHandlePath(name, "/instances"), body, { signal });
  }

  /** Marks the results so far as earlier ones, for a caller who learns only afterwards which machines were replaced. */
  async checkpointHandle(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.CheckpointedHandle>("POST", buildHandlePath(name, "/checkpoint"), options);
  }

  /** Takes away the earlier results of the machines that were replaced since the checkpoint. */
  async retireResults(name: string, { signal, ...body }: ask.Retirement = {}) {
    return this.#send<api.Handle>("POST", buildHandlePath(name, "/retire"), body, { signal });
  }

  /** Revokes every token and keeps the results. The answer has the new credentials. */
  async revokeTokens(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.OwnedHandle>("POST", buildHandlePath(name, "/revoke"), options);
  }

  /**
   * Wraps userdata so that it always reports. The answer is text, unless the query asks for JSON or for gzip's bytes.
   */
  wrapUserdata(
    name: string,
    userdata: ask.Userdata,
    query: ask.UserdataQuery & { as: "json" },
  ): Promise<api.WrappedUserdata>;
  wrapUserdata(
    name: string,
    userdata: ask.Userdata,
    query: ask.UserdataQuery & { encoding: "gzip" },
  ): Promise<Uint8Array>;
  wrapUserdata(
    name: string,
    userdata: ask.Userdata,
    query?: ask.UserdataQuery & { encoding?: "base64" | "gzip+base64" },
  ): Promise<string>;
  async wrapUserdata(name: string, userdata: ask.Userdata, query: ask.UserdataQuery & { as?: "json" } = {}) {
    const path = buildHandlePath(name, "/userdata");
    if (query.as === "json") return this.#connection.json("POST", path, buildUserdataCall(userdata, query));
    if (query.encoding !== "gzip") return this.#connection.text("POST", path, buildUserdataCall(userdata, query));
    // The bytes travel as base64, so that a transport has to read nothing but text.
    const base64 = await this.#connection.text(
      "POST",
      path,
      buildUserdataCall(userdata, { ...query, encoding: "gzip+base64" }),
    );
    return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  }

  /** Gives the kind and the warnings that wrapping would give, or its refusal. */
  async checkUserdata(userdata: ask.Userdata, query: ask.UserdataQuery = {}) {
    return this.#connection.json<api.UserdataCheck>("POST", "/v1/userdata/check", buildUserdataCall(userdata, query));
  }

  listRejections(query: ask.RejectionQuery = {}) {
    return this.#list<api.Rejection>("/v1/rejections", query);
  }

  async whoami(options?: ask.CallOptions) {
    return this.#get<api.Caller>("/v1/whoami", options);
  }

  /** Gives the server's version, time and public URL. With `timeout`, the server first holds the request that long. */
  async getServer(query?: Pick<ask.PollQuery, "timeout" | "signal">) {
    return this.#get<api.ServerFacts>("/v1/server", query);
  }

  /** Makes an endpoint that tests the way to the server, and counts nothing. */
  async createProbe(options?: ask.CallOptions) {
    return this.#connection.json<api.Probe>("POST", "/v1/probes", options);
  }

  /** Gives how many handles are in each state, and the server's time. */
  async getSummary(options?: ask.CallOptions) {
    return this.#get<api.Summary>("/v1/summary", options);
  }

  /** Makes one long poll that ends when the project's lists have changed since `cursor`. */
  async getChanges(query: ask.ChangesQuery = {}) {
    return this.#get<api.Changes>("/v1/changes", query);
  }

  /** Lists the projects that the key reaches. */
  listProjects(query: ask.PageQuery = {}) {
    return this.#list<api.Project>("/v1/projects", query);
  }

  /** Gives the metrics in Prometheus's text format. */
  async getMetrics(options?: ask.CallOptions) {
    return this.#connection.text("GET", "/metrics", options);
  }

  async createKey(
    key: { name: string; role: ask.Role; project?: string; subprojects?: boolean },
    options?: ask.CallOptions,
  ) {
    return this.#send<api.NewApiKey>("POST", "/v1/keys", key, options);
  }

  listKeys(query: ask.PageQuery = {}) {
    return this.#list<api.ApiKey>("/v1/keys", query);
  }

  async deleteKey(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.Deletion>("DELETE", `/v1/keys/${encodeSegment(name)}`, options);
  }

  /** New tokens are signed with a new key. Old tokens stay good. */
  async rotateSigningKey(options?: ask.CallOptions) {
    return this.#connection.json<api.SigningKey>("POST", "/v1/signing-keys", options);
  }

  async putWebhook(name: string, settings: ask.WebhookSettings, options?: ask.CallOptions) {
    return this.#send<api.Webhook>("PUT", buildWebhookPath(name), settings, options);
  }

  async getWebhook(name: string, options?: ask.CallOptions) {
    return this.#get<api.Webhook>(buildWebhookPath(name), options);
  }

  listWebhooks(query: ask.PageQuery = {}) {
    return this.#list<api.WebhookSummary>("/v1/webhooks", query);
  }

  listDeliveries(name: string, query: ask.DeliveryQuery = {}) {
    return this.#list<api.Delivery>(buildWebhookPath(name, "/deliveries"), query);
  }

  /** Sends a test message at once, and tells how the receiver answered. */
  async testWebhook(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.WebhookTest>("POST", buildWebhookPath(name, "/test"), options);
  }

  async deleteWebhook(name: string, options?: ask.CallOptions) {
    return this.#connection.json<api.Deletion>("DELETE", buildWebhookPath(name), options);
  }

  #get<Answer>(path: string, query: Query = {}): Promise<Answer> {
    return this.#connection.json("GET", path, buildCall(query));
  }

  #send<Answer>(method: string, path: string, body: object | string, options?: ask.CallOptions): Promise<Answer> {
    return this.#connection.json(method, path, { signal: options?.signal, body: toJsonBody(body) });
  }

  #list<Item>(path: string, query: Query): Listing<Item> {
    return createListing((cursor) => this.#get(path, cursor === undefined ? query : { ...query, cursor }));
  }
}

type Query =
  | ask.HandleQuery
  | ask.EventQuery
  | ask.PollQuery
  | ask.FeedQuery
  | ask.FleetQuery
  | (Omit<ask.MachineSearch, "state"> & { state?: string })
  | ask.ChangesQuery
  | ask.UserdataQuery
  | (ask.PageQuery & { state?: string });

const joinWords = (words: string | readonly string[] = []) => [words].flat().join(",") || undefined;

function buildCall({ signal, ...query }: Query): Call {
  return { signal, query, heldSeconds: "timeout" in query ? query.timeout : 0 };
}

function buildUserdataCall(content: ask.Userdata, query: ask.UserdataQuery): Call {
  return { ...buildCall(query), body: { type: "text/plain", content } };
}

/** Await it for one page, or use `for await` for every item of that page and those after it. */
export type Listing<Item> = Promise<Page<Item>> & AsyncIterable<Item>;

function createListing<Item>(read: (cursor?: string) => Promise<Page<Item>>): Listing<Item> {
  const first = read();
  return Object.assign(first, {
    async *[Symbol.asyncIterator]() {
      let page = await first;
      yield* page.items;
      while (page.next !== null) {
        page = await read(page.next);
        yield* page.items;
      }
    },
  });
}
