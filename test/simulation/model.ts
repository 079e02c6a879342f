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
  lostAfterSeconds: null as number | null,
};

export interface Token {
  boundId: string | null;
  good: boolean;
}

interface Machine {
  heardMs: number;
  /** Null until it has beaten. */
  paceMs: number | null;
  isRebooting: boolean;
  isLost: boolean;
  /** How many bytes each stream has come to. */
  streams: Map<string, number>;
  text: string;
}

export class Model {
  settings = defaults;
  generation = 1;
  state = "pending";
  heard = new Map<string, { status: string; late: boolean; data: string | null; isEarlier?: boolean }>();
  /** How many earlier successes do not count now, and how many will not once the count has been raised. */
  stale = { now: 0, onceGrown: 0 };
  tokens: Token[] = [{ boundId: null, good: true }];
  rejections = 0;
  malformed = false;
  lastSignalMs: number | null = null;
  clock: { startedMs: number; timeoutFromMs: number; idleFromMs: number } | null = null;
  settled: { atMs: number; progress: string } | null = null;
  settlements: string[] = [];
  machines = new Map<string, Machine>();
  stoppedStreams = new Set<string>();
  /** The last start or reopening, and the last change of lost_after. */
  openedMs = 0;
  retimedMs = 0;

  constructor(
    settings: Partial<typeof defaults>,
    readonly now: () => number,
    readonly outages: { fromMs: number; toMs: number }[],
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
  received = () => this.idsWith("SUCCESS").length - this.stale.now;
  progress = () => `${this.received()} of ${this.count} received`;
  token = (boundId: string | null) => this.tokens.find((token) => token.good && token.boundId === boundId);

  settle(state: string, atMs = this.now()) {
    this.state = state;
    this.settled = { atMs, progress: this.progress() };
    this.settlements.push(`${this.generation} ${state}`);
  }

  hasResult = (id: string) => (this.heard.get(id)?.status ?? "PROGRESS") !== "PROGRESS";
  beating = () => [...this.machines].filter(([id, { paceMs }]) => paceMs !== null && !this.hasResult(id));

  /** When a machine's silence, without the outages, comes to what it is allowed. */
  silenceEndsMs({ heardMs, paceMs, isRebooting }: Machine) {
    const allowedMs = Math.max((this.settings.lostAfterSeconds ?? 60) * 1000, 3 * paceMs) + (isRebooting ? 300_000 : 0);
    let [upSinceMs, leftMs] = [Math.max(heardMs, this.openedMs), allowedMs];
    for (const { fromMs, toMs } of this.outages.filter(({ toMs }) => toMs > upSinceMs)) {
      if (upSinceMs + leftMs <= fromMs) break;
      [upSinceMs, leftMs] = [toMs, Math.max(leftMs - (fromMs - upSinceMs), 2 * paceMs)];
    }
    return Math.ceil((upSinceMs + leftMs) / 250) * 250;
  }

  /** When each machine that is not lost yet will be. */
  lossesMs = () =>
    new Map(
      this.beating()
        .filter(([, { isLost }]) => !isLost)
        .map(([, machine]) => [machine, Math.max(this.silenceEndsMs(machine), this.retimedMs)]),
    );

  judge() {
    this.judgeResults();
    const losses = this.lossesMs();
    const momentsMs = [...losses.values()].filter((atMs) => atMs < this.now()).sort((a, b) => a - b);
    for (const atMs of [...momentsMs, this.now()]) {
      for (const [machine, lostMs] of losses) machine.isLost = lostMs <= atMs;
      if (this.state !== "pending" || this.clock === null) continue;
      const lost = this.beating().filter(([, { isLost }]) => isLost).length;
      const { lostAfterSeconds, maxFailures } = this.settings;
      if (atMs >= this.deadlineMs) this.settle("timed_out", this.deadlineMs);
      else if (lostAfterSeconds !== null && lost > 0 && lost + this.idsWith("FAILURE").length > maxFailures)
        this.settle("timed_out", atMs);
    }
  }

  judgeResults() {
    if (this.state !== "pending" || this.clock === null) return;
    const { expect, maxFailures, failOnMalformed } = this.settings;
    const failed = this.idsWith("FAILURE");
    const tooFewLeft = expect !== null && expect.filter((id) => !failed.includes(id)).length < this.count;
    if (failed.length > maxFailures || tooFewLeft || (failOnMalformed && this.malformed)) this.settle("failed");
    else if (this.received() >= this.count) this.settle("succeeded");
  }

  open(running: boolean) {
    if (this.state !== "pending") this.malformed = false;
    const now = this.now();
    this.clock = running ? { startedMs: now, timeoutFromMs: now, idleFromMs: now } : null;
    this.state = "pending";
    this.settled = null;
    for (const each of this.heard.values()) each.late = false;
    this.openedMs = now;
    for (const machine of this.machines.values()) machine.isLost = false;
    this.judge();
  }

  reopenIfShort() {
    if (this.state === "succeeded" && this.received() < this.count) this.open(this.settings.start === "now");
  }

  refuse(code: string, isSignal = true) {
    this.rejections++;
    if (isSignal && code !== "token_revoked" && this.settings.failOnMalformed && this.state === "pending")
      this.malformed = true;
    this.judge();
    return code;
  }

  contact(id: string) {
    const fresh = { paceMs: null, isRebooting: false, streams: new Map(), text: "" };
    const machine = Object.assign(this.machines.get(id) ?? fresh, { heardMs: this.now(), isLost: false });
    this.machines.set(id, machine);
    return machine;
  }

  /** Gives the answer, or the refusal's code. */
  beat(
    token: Token,
    { id: given, stream, offset, bytes }: { id: string | null; stream: string; offset: number; bytes: string },
  ) {
    const { expect, lostAfterSeconds } = this.settings;
    const id = token.boundId ?? given;
    if (!token.good) return this.refuse("token_revoked", false);
    if (this.stoppedStreams.has(`${given ?? id} ${stream}`)) return { next: offset + bytes.length, every: 0 };
    if ((given !== null && given !== id) || (expect !== null && !expect.includes(id)))
      return this.refuse("unexpected_id", false);
    if (id === null) return this.refuse("invalid_id", false);

    const machine = this.contact(id);
    const { streams } = machine;
    if (streams.size > 0 && !streams.has(stream)) machine.isRebooting = false;
    const had = streams.get(stream) ?? 0;
    machine.text += bytes.slice(Math.max(0, had - offset));
    streams.set(stream, Math.max(had, offset + bytes.length));
    machine.paceMs = Math.min(10, Math.floor((lostAfterSeconds ?? 60) / 3)) * 1000;
    return { next: streams.get(stream), every: this.hasResult(id) ? 0 : machine.paceMs / 1000 };
  }

  /** Gives the outcome, or the refusal's code. `automaticId` is the number that the server chose, if it chose one. */
  signal(
    token: Token,
    sent: { status: string; id: string | null; data: string | null; reason: string | null },
    automaticId: string,
  ) {
    const { status, data } = sent;
    const { expect } = this.settings;
    if (!token.good) return this.refuse("token_revoked");
    if (status === "MALFORMED") return this.refuse("invalid_json");
    const given = sent.id?.toLowerCase();
    let id = token.boundId ?? given;
    const unexpected = (given !== undefined && given !== id) || (expect !== null && !expect.includes(id));
    if (unexpected && status !== "FAILURE") return this.refuse("unexpected_id");
    if (id === undefined && status !== "PROGRESS") {
      if (this.heard.has(automaticId) || this.machines.has(automaticId) || expect?.includes(automaticId))
        return "an automatic id that is not in use";
      id = automaticId;
    }

    const old = this.heard.get(id);
    if (old?.isEarlier && status === "FAILURE") this.release(id, true);
    if (old?.isEarlier && status === "SUCCESS") {
      const isDue = this.stale.now > 0 && this.received() < this.count;
      if (isDue || (this.stale.onceGrown > 0 && data !== null && data !== old.data)) this.release(id, false);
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
    if (status === "PROGRESS" && id !== undefined && !this.hasResult(id)) {
      const machine = this.contact(id);
      if (sent.reason !== null) machine.isRebooting = sent.reason === "rebooting";
    }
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
    this.stale = { now: 0, onceGrown: 0 };
    for (const id of this.machines.keys()) this.dropMachine(id);
    Object.assign(this, { rejections: 0, malformed: false, lastSignalMs: null });
    this.open(this.settings.start === "now");
  }

  dropMachine(id: string) {
    for (const stream of this.machines.get(id)?.streams.keys() ?? []) this.stoppedStreams.add(`${id} ${stream}`);
    this.machines.delete(id);
  }

  /** Removes an id's result. An earlier success that was not a member's is taken for one of the stale. */
  release(id: string, wasMember: boolean) {
    const { isEarlier } = this.heard.get(id) ?? {};
    const had = this.heard.delete(id);
    if (isEarlier && wasMember) this.stale.now = this.stale.onceGrown;
    const earlier = [...this.heard.values()].filter((each) => each.isEarlier).length;
    for (const when of isEarlier ? ["now", "onceGrown"] : [])
      this.stale[when] = Math.min(earlier, Math.max(0, this.stale[when] - Number(!wasMember)));
    return had;
  }

  resize(before: typeof defaults, countBefore: number) {
    if (this.count > countBefore) this.stale.now = this.stale.onceGrown;
    if ((before.expect ?? this.settings.expect) !== null || this.count >= countBefore || this.received() <= this.count)
      return;
    for (const id of this.idsWith("SUCCESS")) this.heard.get(id).isEarlier = true;
    this.stale.onceGrown = Math.max(this.stale.onceGrown, this.idsWith("SUCCESS").length - this.count);
  }

  drop(id: string, wasMember = false) {
    this.dropMachine(id);
    for (const token of this.tokens) if (token.boundId === id) token.good = false;
    return this.release(id, wasMember);
  }

  forget(id: string) {
    if (this.drop(id, this.stale.now > 0)) this.reopenIfShort();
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
    if (after.lostAfterSeconds !== before.lostAfterSeconds) {
      this.retimedMs = this.now();
      for (const [, machine] of this.beating()) machine.isLost &&= this.silenceEndsMs(machine) <= this.now();
    }
    const allows = ({ expect }: typeof defaults, id: string) => expect === null || expect.includes(id);
    for (const id of [
      ...this.heard.keys(),
      ...this.machines.keys(),
      ...this.tokens.flatMap(({ boundId }) => boundId ?? []),
    ])
      if (allows(before, id) && !allows(after, id)) this.drop(id);
    this.resize(before, countBefore);
    if (this.count !== countBefore || String(after.expect) !== String(before.expect)) this.reopenIfShort();
    if (this.state === "pending" && after.start === "now") this.start();
    this.judge();
    return true;
  }

  machineStates() {
    const ids = [...(this.settings.expect ?? []), ...this.heard.keys(), ...this.machines.keys()];
    const stateOf = (id: string) => {
      if (this.hasResult(id)) return this.heard.get(id).status === "SUCCESS" ? "succeeded" : "failed";
      if (!this.machines.has(id)) return "missing";
      return this.machines.get(id).isLost ? "lost" : "booting";
    };
    return Object.fromEntries(ids.map((id) => [id, stateOf(id)]));
  }

  /** What a reader of the handle should see. */
  view() {
    const results = [...this.heard].filter(([, { status }]) => status !== "PROGRESS");
    const waiting = this.state === "pending" || this.state === "timed_out";
    return {
      state: this.state,
      generation: this.generation,
      received: this.received(),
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
      machines: this.machineStates(),
    };
  }
}
