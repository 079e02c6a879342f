// One handle as the documented rules describe it. It shares no code with the product, keeps no running totals, and works
// everything out afresh from the list of what was heard.

export const defaults = {
  count: null as number | null,
  timeoutSeconds: 1800,
  start: "now",
  expect: null as string[] | null,
  maxFailures: 0,
  idleTimeoutSeconds: null as number | null,
  failOnMalformed: false,
};

export interface Token {
  boundId: string | null;
  good: boolean;
}

export class Model {
  settings = defaults;
  generation = 1;
  state = "pending";
  heard = new Map<string, { status: string; late: boolean; data: string | null }>();
  tokens: Token[] = [{ boundId: null, good: true }];
  rejections = 0;
  malformed = false;
  lastSignalMs: number | null = null;
  clock: { startedMs: number; timeoutFromMs: number; idleFromMs: number } | null = null;
  settled: { atMs: number; progress: string } | null = null;
  settlements: string[] = [];

  constructor(
    settings: Partial<typeof defaults>,
    readonly now: () => number,
  ) {
    this.settings = { ...defaults, ...settings };
    this.open(this.settings.start === "now");
  }

  get count() {
    return this.settings.count ?? this.settings.expect?.length ?? 1;
  }

  get deadlineMs() {
    if (this.clock === null) return null;
    const { timeoutSeconds, idleTimeoutSeconds } = this.settings;
    const ends = [this.clock.timeoutFromMs + timeoutSeconds * 1000];
    if (idleTimeoutSeconds !== null && this.lastSignalMs !== null)
      ends.push(Math.max(this.lastSignalMs, this.clock.idleFromMs) + idleTimeoutSeconds * 1000);
    return Math.min(...ends);
  }

  idsWith = (status: string) => [...this.heard.keys()].filter((id) => this.heard.get(id).status === status);
  progress = () => `${this.idsWith("SUCCESS").length} of ${this.count} received`;
  token = (boundId: string | null) => this.tokens.find((token) => token.good && token.boundId === boundId);

  settle(state: string, atMs = this.now()) {
    this.state = state;
    this.settled = { atMs, progress: this.progress() };
    this.settlements.push(`${this.generation} ${state}`);
  }

  judge() {
    if (this.state !== "pending" || this.clock === null) return;
    const { expect, maxFailures, failOnMalformed } = this.settings;
    const failed = this.idsWith("FAILURE");
    const tooFewLeft = expect !== null && expect.filter((id) => !failed.includes(id)).length < this.count;
    if (this.now() >= this.deadlineMs) this.settle("timed_out", this.deadlineMs);
    else if (failed.length > maxFailures || tooFewLeft || (failOnMalformed && this.malformed)) this.settle("failed");
    else if (this.idsWith("SUCCESS").length >= this.count) this.settle("succeeded");
  }

  open(running: boolean) {
    if (this.state !== "pending") this.malformed = false;
    const now = this.now();
    this.clock = running ? { startedMs: now, timeoutFromMs: now, idleFromMs: now } : null;
    this.state = "pending";
    this.settled = null;
    for (const each of this.heard.values()) each.late = false;
    this.judge();
  }

  reopenIfShort() {
    if (this.state === "succeeded" && this.idsWith("SUCCESS").length < this.count)
      this.open(this.settings.start === "now");
  }

  refuse(code: string) {
    this.rejections++;
    if (code !== "token_revoked" && this.settings.failOnMalformed && this.state === "pending") this.malformed = true;
    this.judge();
    return code;
  }

  /** Gives the outcome, or the refusal's code. `automaticId` is the number that the server chose, if it chose one. */
  signal(token: Token, sent: { status: string; id: string | null; data: string | null }, automaticId: string) {
    const { status, data } = sent;
    const { expect } = this.settings;
    if (!token.good) return this.refuse("token_revoked");
    if (status === "MALFORMED") return this.refuse("invalid_json");
    const given = sent.id?.toLowerCase();
    let id = token.boundId ?? given;
    const unexpected = (given !== undefined && given !== id) || (expect !== null && !expect.includes(id));
    if (unexpected && status !== "FAILURE") return this.refuse("unexpected_id");
    if (id === undefined && status !== "PROGRESS") {
      if (this.heard.has(automaticId) || expect?.includes(automaticId)) return "an automatic id that is not in use";
      id = automaticId;
    }

    const before = this.heard.get(id);
    const late = this.state !== "pending";
    let outcome = late ? "late" : "counted";
    if (status === "PROGRESS") {
      outcome = "progress";
      if (id !== undefined && before === undefined) this.heard.set(id, { status, late: false, data });
    } else if (before?.status === "FAILURE" || before?.status === status) {
      outcome = "duplicate";
      if (before.status === "SUCCESS") before.data = data ?? before.data;
    } else this.heard.set(id, { status, late, data });
    this.lastSignalMs = this.now();
    this.judge();
    return outcome;
  }

  start() {
    if (this.state === "pending" ? this.clock === null : this.state !== "succeeded") this.open(true);
  }

  cancel() {
    if (this.state === "pending") this.settle("cancelled");
  }

  reset(keepToken: boolean) {
    if (!keepToken) {
      for (const token of this.tokens) token.good = false;
      this.tokens.push({ boundId: null, good: true });
    }
    this.generation++;
    this.heard.clear();
    Object.assign(this, { rejections: 0, malformed: false, lastSignalMs: null });
    this.open(this.settings.start === "now");
  }

  drop(id: string) {
    for (const token of this.tokens) if (token.boundId === id) token.good = false;
    return this.heard.delete(id);
  }

  forget(id: string) {
    if (this.drop(id)) this.reopenIfShort();
    this.judge();
  }

  /** False when the settings are refused. */
  update(changes: Partial<typeof defaults>) {
    const [before, countBefore] = [this.settings, this.count];
    const after = { ...before, ...changes };
    if (after.expect !== null && after.count > after.expect.length) return false;
    this.settings = after;
    if (this.state === "pending" && this.clock !== null) {
      if (after.timeoutSeconds !== before.timeoutSeconds) this.clock.timeoutFromMs = this.now();
      if (after.idleTimeoutSeconds !== before.idleTimeoutSeconds) this.clock.idleFromMs = this.now();
    }
    const allows = ({ expect }: typeof defaults, id: string) => expect === null || expect.includes(id);
    for (const id of [...this.heard.keys(), ...this.tokens.flatMap(({ boundId }) => boundId ?? [])])
      if (allows(before, id) && !allows(after, id)) this.drop(id);
    if (this.count !== countBefore || String(after.expect) !== String(before.expect)) this.reopenIfShort();
    if (this.state === "pending" && after.start === "now") this.start();
    this.judge();
    return true;
  }

  /** What a reader of the handle should see. */
  view() {
    const results = [...this.heard].filter(([, { status }]) => status !== "PROGRESS");
    const waiting = this.state === "pending" || this.state === "timed_out";
    return {
      state: this.state,
      generation: this.generation,
      received: this.idsWith("SUCCESS").length,
      failures: this.idsWith("FAILURE").length,
      late: results.filter(([, { late }]) => late).length,
      rejections: this.rejections,
      missing: this.settings.expect?.filter((id) => !results.some(([found]) => found === id)) ?? null,
      startedMs: this.clock?.startedMs ?? null,
      deadlineMs: this.state === "pending" ? this.deadlineMs : undefined,
      settledMs: this.settled?.atMs ?? null,
      progress: waiting ? (this.settled?.progress ?? this.progress()) : undefined,
      data: Object.fromEntries(results.map(([id, { data }]) => [id, data])),
      settlements: this.settlements,
    };
  }
}
