// What this node has done since it started, and how things stand, in Prometheus's text format. No label holds a
// sender's text or a handle's name, so the number of series is bounded.
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Output, Settlement } from "../../engine/engine.js";
import { outcomes, states, type Outcome } from "../../handles/handle.js";
import { machineStates } from "../../machines/vocabulary.js";
import type { ProblemCode } from "../../problems/problem.js";
import { refusals } from "../../problems/refusals.js";

const PROJECTS_LABELLED = 200;
/** Neither can be a project's name. */
const OTHER_PROJECTS = "(other)";
const NO_PROJECT = "";

const SETTLE_BUCKETS_SECONDS = [1, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 14_400, 86_400];
const COMMIT_BUCKETS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
const BATCH_BUCKETS = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000];

/** What is read from the database for a scrape, and so is the same on every node. */
type Stored = Output<"readMetrics">;

export interface Load {
  readonly waiters: number;
  readonly maxWaiters: number;
  readonly dataWaiters: number;
  readonly queued: number;
  readonly queuedCalls: number;
  readonly slowdown: number;
  readonly bodyBytes: number;
  readonly answerBytes: number;
  readonly droppedLines: number;
}

export class Metrics {
  /** The figures that each belong to a project, and those that belong to the node. */
  readonly #ofProjects = new Registry();
  readonly #ofNode = new Registry();
  readonly #projects = new Set<string>();

  readonly #signals = new Counter(this.#perProject("signals_total", "Signals stored, by outcome.", "outcome"));
  readonly #refusals = new Counter(this.#perProject("refusals_total", "Signals refused, by code.", "code"));
  readonly #handles = new Gauge(this.#perProject("handles", "Handles in the database, by state.", "state"));
  readonly #machines = new Gauge(this.#perProject("machines", "Machines of pending handles, by state.", "state"));
  readonly #beats = new Counter(this.#perProject("beats_total", "Beats taken."));
  readonly #losses = new Counter(this.#perProject("machines_lost_total", "Times that a machine was lost."));
  readonly #backlog = new Gauge(this.#perProject("webhook_backlog", "Webhook deliveries that are still to be made."));
  readonly #settling = new Histogram({
    ...this.#perProject("time_to_settle_seconds", "From a handle's start until it settled, by state.", "state"),
    buckets: SETTLE_BUCKETS_SECONDS,
  });
  readonly #batches = new Histogram({
    ...this.#perNode("batch_size", "Requests to signal URLs that were stored in one transaction."),
    buckets: BATCH_BUCKETS,
  });
  readonly #commits = new Histogram({
    ...this.#perNode("commit_seconds", "How long such a transaction took, until it was on disk."),
    buckets: COMMIT_BUCKETS_SECONDS,
  });
  readonly #waiters = new Gauge(this.#perNode("waiters", "Requests that are waiting for a handle."));
  readonly #maxWaiters = new Gauge(this.#perNode("max_waiters", "How many requests may wait at once."));
  readonly #queued = new Gauge(this.#perNode("queued_signals", "Signals that are waiting to be stored."));
  readonly #dataWaiters = new Gauge(
    this.#perNode("data_waiters", "Machines that are waiting for another handle's data."),
  );
  readonly #queuedCalls = new Gauge(
    this.#perNode("queued_beats", "Beats and reads of data that are waiting to be stored."),
  );
  readonly #slowdown = new Gauge(
    this.#perNode("beat_slowdown", "How many times slower than usual beats are asked to come."),
  );
  readonly #bodyBytes = new Gauge(this.#perNode("request_body_bytes", "Bytes of request bodies that are held."));
  readonly #answerBytes = new Gauge(this.#perNode("answer_bytes", "Bytes of large answers that are held."));
  readonly #droppedLines = new Counter(
    this.#perNode("log_lines_dropped_total", "Log lines that could not be written."),
  );
  readonly #databaseUp = new Gauge(this.#perNode("database_up", "1 if the database answered this scrape, else 0."));
  readonly #memory = new Gauge(this.#perNode("resident_memory_bytes", "The process's resident memory."));
  readonly #cpu = new Counter(this.#perNode("cpu_seconds_total", "The process's user and system time."));

  constructor(version: string) {
    new Gauge({ ...this.#perNode("build_info", "Always 1."), labelNames: ["version"] }).set({ version }, 1);
    new Gauge(this.#perNode("start_time_seconds", "When the process started.")).set(performance.timeOrigin / 1000);
    this.#zeroRefusals(NO_PROJECT);
    this.#refusals.inc({ project: NO_PROJECT, code: "internal_error" }, 0);
  }

  #perNode(name: string, help: string) {
    return { name: `waitcond_${name}`, help, registers: [this.#ofNode] };
  }

  #perProject(name: string, help: string, ...labels: string[]) {
    return { name: `waitcond_${name}`, help, registers: [this.#ofProjects], labelNames: ["project", ...labels] };
  }

  #zeroRefusals(project: string): void {
    for (const code of Object.keys(refusals)) this.#refusals.inc({ project, code }, 0);
  }

  /** A project's series all begin at 0, since Prometheus sees no increase in one that first appears at 1. */
  #toLabel(given: string): string {
    const project = this.#projects.has(given) || this.#projects.size < PROJECTS_LABELLED ? given : OTHER_PROJECTS;
    if (this.#projects.has(project)) return project;
    this.#projects.add(project);
    this.#zeroRefusals(project);
    this.#beats.inc({ project }, 0);
    this.#losses.inc({ project }, 0);
    for (const outcome of outcomes) this.#signals.inc({ project, outcome }, 0);
    for (const state of states) if (state !== "pending") this.#settling.zero({ project, state });
    return project;
  }

  countSignal(project: string, outcome: Outcome): void {
    this.#signals.inc({ project: this.#toLabel(project), outcome });
  }

  countBeat(project: string): void {
    this.#beats.inc({ project: this.#toLabel(project) });
  }

  countLoss(project: string): void {
    this.#losses.inc({ project: this.#toLabel(project) });
  }

  /** `project` is undefined when the refusal is not known to be about any handle. */
  countRefusal(project: string | undefined, code: ProblemCode): void {
    this.#refusals.inc({ project: project === undefined ? NO_PROJECT : this.#toLabel(project), code });
  }

  /** One that was cancelled with its clock held has taken no time, and the time may have been set back. */
  countSettlement({ project, state, startedMs, settledMs }: Settlement): void {
    const tookMs = startedMs === null || settledMs === null ? 0 : Math.max(0, settledMs - startedMs);
    this.#settling.observe({ project: this.#toLabel(project), state }, tookMs / 1000);
  }

  countBatch(size: number, tookMs: number): void {
    this.#batches.observe(size);
    this.#commits.observe(tookMs / 1000);
  }

  #setStoredGauges(stored: Stored | undefined, projects: Iterable<string>, toLabel: (project: string) => string): void {
    this.#handles.reset();
    this.#machines.reset();
    this.#backlog.reset();
    if (stored === undefined) return;
    for (const { project, state, handles } of stored.handleCounts)
      this.#handles.inc({ project: toLabel(project), state }, handles);
    for (const counts of stored.machineCounts)
      for (const state of machineStates) this.#machines.inc({ project: toLabel(counts.project), state }, counts[state]);
    for (const { project, pending } of stored.backlogs) this.#backlog.inc({ project: toLabel(project) }, pending);
    for (const project of projects) {
      this.#backlog.inc({ project }, 0);
      for (const state of states) this.#handles.inc({ project, state }, 0);
      for (const state of machineStates) this.#machines.inc({ project, state }, 0);
    }
  }

  /** Gives one project's figures, and nothing that tells of another or of the node. */
  async renderProject(project: string, stored: Stored): Promise<string> {
    this.#toLabel(project);
    this.#setStoredGauges(stored, [project], () => project);
    const lines = (await this.#ofProjects.metrics()).split("\n");
    return `${lines.filter((line) => line.startsWith("#") || line.includes(`project="${project}"`)).join("\n")}\n`;
  }

  /** `stored` is undefined while the database is down, which is when the rest is needed most. */
  async renderAll(stored: Stored | undefined, load: Load): Promise<string> {
    this.#setStoredGauges(stored, this.#projects, (project) => this.#toLabel(project));
    this.#databaseUp.set(Number(stored !== undefined));
    this.#waiters.set(load.waiters);
    this.#maxWaiters.set(load.maxWaiters);
    this.#dataWaiters.set(load.dataWaiters);
    this.#queued.set(load.queued);
    this.#queuedCalls.set(load.queuedCalls);
    this.#slowdown.set(load.slowdown);
    this.#bodyBytes.set(load.bodyBytes);
    this.#answerBytes.set(load.answerBytes);
    this.#droppedLines.reset();
    this.#droppedLines.inc(load.droppedLines);
    this.#memory.set(process.memoryUsage.rss());
    const { user, system } = process.cpuUsage();
    this.#cpu.reset();
    this.#cpu.inc((user + system) / 1e6);
    return (await Promise.all([this.#ofProjects.metrics(), this.#ofNode.metrics()])).join("\n");
  }
}
