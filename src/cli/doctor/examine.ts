// Runs the doctor's checks in order. It gathers facts and leaves the judging to the judge-* files. Every check is
// reported once, and one that an earlier fault keeps from running is reported as skipped.
import { globalAgent } from "node:https";
import { ApiError, WaitcondError, type Client, type Probe, type ServerFacts } from "../../client/index.js";
import { version } from "../../config/version.js";
import { chooseTrust } from "./ca.js";
import { failed, passed, skipped, type Check, type CheckName, type Finding } from "./check.js";
import { buildGuestLines, type GuestLines } from "./guest-line.js";
import { getHost, isUntrusted, isWildcard, judgeAddress, judgeConnection, judgeUnreachable } from "./judge-address.js";
import { judgeCertificate, plainHttp } from "./judge-certificate.js";
import { judgeClientWait } from "./judge-path.js";
import * as server from "./judge-server.js";
import { resolveHost, tryConnecting } from "./network.js";
import { Prober } from "./probes.js";

const OF_SERVER = ["server", "key", "version", "ready", "clock", "database", "disk", "write"] as const;
const OF_SIGNALS = ["token", "signal", "size", "refusal", "beat", "sender"] as const;
const OF_WAY = ["address", "connection", "tls", "route", ...OF_SIGNALS] as const;
const OF_WAITS = ["machine_wait", "client_wait"] as const;

export interface Report extends Partial<GuestLines> {
  public_url: string | null;
  checks: Check[];
}

/** Hears of the examination as it goes. */
export interface Watcher {
  onCheck(check: Check): void;
  onWay(publicUrl: string): void;
  onWaiting(seconds: number): void;
}

export interface ExaminationOptions {
  /** The certificates of a private CA, as PEM. */
  readonly ca: string | undefined;
  readonly waitSeconds: number;
}

/** Gives a failed request's error as its result. */
async function attempt<Result>(request: Promise<Result>): Promise<Result | WaitcondError> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof WaitcondError) return error;
    throw error;
  }
}

export class Examination {
  readonly #checks: Check[] = [];

  constructor(
    private readonly client: Client,
    private readonly options: ExaminationOptions,
    private readonly watcher: Watcher,
  ) {}

  async run(): Promise<Report> {
    const checks = this.#checks;
    const found = await this.#checkServer();
    if (typeof found === "string") {
      this.#skipRest([...OF_SERVER, ...OF_WAY, ...OF_WAITS], found);
      return { public_url: null, checks };
    }
    const { facts, probe } = found;
    this.watcher.onWay(facts.public_url);
    const way = await this.#checkWay(facts, probe);
    if (typeof way === "string") this.#skipRest(OF_WAY, way);
    await this.#checkWaits(way);
    const hasPrivateCa = facts.public_url.startsWith("https:") && (this.options.ca ?? facts.userdata_ca) !== null;
    return { public_url: facts.public_url, checks, ...(probe && buildGuestLines(probe, hasPrivateCa)) };
  }

  #report(name: CheckName, finding: Finding): void {
    const check = { name, ...finding };
    this.#checks.push(check);
    this.watcher.onCheck(check);
  }

  #skipRest(names: readonly CheckName[], why: string): void {
    for (const name of names) if (!this.#checks.some((check) => check.name === name)) this.#report(name, skipped(why));
  }

  /** The API is often behind the same private CA as the public URL. */
  async #askWhoami() {
    const caller = await attempt(this.client.whoami());
    if (!(caller instanceof WaitcondError && isUntrusted(caller)) || this.options.ca === undefined) return caller;
    Object.assign(globalAgent.options, { ca: this.options.ca, allowPartialTrustChain: true });
    return attempt(this.client.whoami());
  }

  /** Gives the reason instead, if nothing more can be checked. */
  async #checkServer(): Promise<{ facts: ServerFacts; probe?: Probe } | string> {
    const caller = await this.#askWhoami();
    if (caller instanceof WaitcondError && !(caller instanceof ApiError && caller.code !== "not_found")) {
      this.#report("server", judgeUnreachable(caller));
      return "the server was not reached";
    }
    this.#report("server", passed("waitcond answers."));
    this.#report("key", caller instanceof ApiError ? server.judgeKeyRefusal(caller) : server.judgeKey(caller));
    if (caller instanceof ApiError) return "the key was not accepted";

    const sentMs = Date.now();
    const facts = await attempt(this.client.getServer());
    if (facts instanceof WaitcondError) {
      const isOld = facts instanceof ApiError && facts.code === "not_found";
      const hint = "Check the server's log, and that a proxy lets /v1/server through.";
      this.#report("version", isOld ? server.tooOld : failed(facts.message, hint));
      return "the server did not describe itself";
    }
    const clock = server.judgeClock(facts, sentMs, Date.now());
    this.#report("version", server.judgeVersions(facts.version, version));
    this.#report("ready", server.judgeReadiness(facts));
    this.#report("clock", clock);
    this.#report("database", server.judgeDatabase(facts, caller));
    this.#report("disk", server.judgeDisk(facts, caller));
    const probe = caller.role === "read" ? undefined : await attempt(this.client.createProbe());
    this.#report("write", probe === undefined ? skipped("a read key cannot write") : server.judgeWrite(probe));
    return { facts, probe: probe instanceof WaitcondError ? undefined : probe };
  }

  /** Gives the prober if its requests get through, or else the reason why the rest cannot be checked. */
  async #checkWay({ public_url, userdata_ca }: ServerFacts, probe: Probe | undefined): Promise<Prober | string> {
    const url = new URL(public_url);
    const host = getHost(url);
    const resolved = await resolveHost(host);
    this.#report("address", judgeAddress(host, resolved));
    if ("code" in resolved || isWildcard(host)) return "the address leads nowhere";

    const { trust, ca } = chooseTrust(this.options.ca, userdata_ca);
    const { failure, handshake } = await tryConnecting(url, ca);
    this.#report("connection", judgeConnection(url, failure));
    if (failure !== undefined) return "there is no connection";
    this.#report("tls", handshake === undefined ? plainHttp : judgeCertificate(handshake, host, trust, Date.now()));

    if (probe === undefined) return "it takes a write to make a probe";
    const prober = new Prober(probe);
    const { route, further } = await prober.checkRoute();
    this.#report("route", route);
    if (further === undefined) return "no signal gets through";
    for (const name of OF_SIGNALS) this.#report(name, await further[name]());
    return prober;
  }

  /** Machines wait at the public URL, and clients at WAITCOND_URL. Both are tried at once. */
  async #checkWaits(way: Prober | string): Promise<void> {
    const seconds = this.options.waitSeconds;
    // Whoever has a fault to mend that stops every signal is not kept waiting for this.
    if (typeof way === "string" || seconds === 0) {
      this.#skipRest(OF_WAITS, typeof way === "string" ? way : "--wait is 0");
      return;
    }
    this.watcher.onWaiting(seconds);
    const beganMs = performance.now();
    const ofClient = attempt(this.client.getServer({ timeout: seconds })).then((end) =>
      judgeClientWait(end instanceof WaitcondError ? end : undefined, (performance.now() - beganMs) / 1000, seconds),
    );
    this.#report("machine_wait", await way.checkWait(seconds));
    this.#report("client_wait", await ofClient);
  }
}
