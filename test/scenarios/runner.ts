// Plays the table of scenarios against one engine. README.md has the table's format.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { projectPath } from "../support/files.js";
import { startServer } from "../support/server.js";
import { putBehindProxy, type ProxiedServer } from "./server.js";

export interface Deployment {
  /** Each machine's revision, by its name. */
  members: Record<string, number>;
  count: number;
  timeout: number;
  max_failures: number;
  group: boolean;
  wait_again: boolean;
}

export interface Outcome {
  verdict: string;
  /** What the engine tells its user of a bad end. */
  message?: string;
  data?: Record<string, unknown>;
}

export interface Credentials {
  endpoint: string;
  token: string;
}

/** What one scenario deploys, and then deploys again. */
export interface Stack {
  /** Builds the machines, awaits `beforeWait` if there is one, and waits. A bad verdict is an outcome, not an error. */
  deploy(deployment: Deployment, beforeWait?: () => Promise<void>): Promise<Outcome>;
  /** What the member's present machine was given. */
  credentials(member: string): Credentials | Promise<Credentials>;
  /** It may give nothing while the first deployment has yet to make the handle. */
  handle(): Named | undefined | Promise<Named | undefined>;
}

interface Named {
  name: string;
  project?: string;
}

export interface Engine {
  /** `name` is the scenario's, and can serve as a handle's. */
  createStack(server: ProxiedServer, name: string): Stack | Promise<Stack>;
  /** The reason for each scenario that the engine cannot pass, by name. */
  cannotRun?: Record<string, string>;
  /** For an engine that is tied to one server. Otherwise each scenario that must be alone gets its own. */
  getServer?: () => ProxiedServer;
}

type Step =
  | ({ do: "deploy"; before_wait?: Step[] } & Pick<Deployment, "members"> & Partial<Deployment>)
  | { do: "see_waiting"; received: number }
  | ({ do: "see_end" } & Outcome)
  | { do: "see_handle"; fields: Record<string, unknown> }
  | { do: "signal"; member: string; body: object; revision?: number; refused?: string }
  | { do: "operate"; method: string; path: string; body?: object }
  | { do: "sleep"; seconds: number }
  | { do: "restart" }
  | { do: "refuse"; statuses: number[] };

interface Scenario {
  name: string;
  about: string;
  alone?: boolean;
  steps: Step[];
}

const scenarios: Scenario[] = JSON.parse(readFileSync(projectPath("test/scenarios/scenarios.json"), "utf8"));

const DEFAULTS = { timeout: 120, max_failures: 0, group: false, wait_again: false };
const STEP_LIMIT_MS = 90_000;
const SCENARIO_LIMIT_MS = 300_000;
const LOOK_EVERY_MS = 100;

async function play(steps: Step[], stack: Stack, server: ProxiedServer): Promise<void> {
  /** By member and revision. */
  const given = new Map<string, Credentials>();
  let members: Deployment["members"] = {};
  let running: Promise<Outcome>;
  let ended: unknown;

  async function ask(method: string, below = "", body?: object) {
    const { name, project = "default" } = (await stack.handle()) ?? {};
    if (name === undefined) return undefined;
    return server.direct.api(method, `/v1/handles/${name}${below}?project=${encodeURIComponent(project)}`, body);
  }

  async function seeWaiting(received: number) {
    const endMs = Date.now() + STEP_LIMIT_MS;
    for (;;) {
      const handle = (await ask("GET"))?.body;
      // The pause also gives an engine that would end too early the time to do so.
      await sleep(LOOK_EVERY_MS);
      if (ended !== undefined) throw new Error(`The deployment has ended: ${JSON.stringify(await running)}`);
      if (handle?.state === "pending" && handle.started_at !== null) return expect(handle).toMatchObject({ received });
      if (Date.now() > endMs) throw new Error(`No wait has begun: ${JSON.stringify(handle)}`);
    }
  }

  async function take(step: Step) {
    switch (step.do) {
      case "deploy": {
        const { before_wait } = step;
        [members, ended] = [step.members, undefined];
        const count = Object.keys(members).length;
        running = stack.deploy({ ...DEFAULTS, count, ...step }, before_wait && (() => takeAll(before_wait)));
        void running.catch((error) => error).then((end) => (ended = end));
        return;
      }
      case "see_waiting":
        return seeWaiting(step.received);
      case "see_end": {
        const outcome = await running;
        const message = step.message && { message: expect.stringContaining(step.message) };
        expect(outcome).toEqual({ ...outcome, verdict: step.verdict, ...message, data: step.data ?? outcome.data });
        return;
      }
      case "see_handle":
        return expect((await ask("GET")).body).toMatchObject(step.fields);
      case "signal": {
        const { member, revision, body, refused } = step;
        const machine = `${member} ${revision ?? members[member]}`;
        if (revision === undefined) given.set(machine, await stack.credentials(member));
        const answer = await server.direct.signal(given.get(machine), { id: member, ...body });
        return expect(answer).toMatchObject(refused === undefined ? { status: 200 } : { body: { code: refused } });
      }
      case "operate":
        // Heat begins the wait while it is still making userdata, which would fail first for want of the handle.
        if (step.method === "DELETE" && step.path === "")
          for (const member of Object.keys(members)) await stack.credentials(member);
        return expect(await ask(step.method, step.path, step.body)).toMatchObject({ status: 200 });
      case "sleep":
        return sleep(step.seconds * 1000);
      case "restart":
        return server.restart();
      case "refuse":
        return server.refuse(step.statuses);
      default:
        throw new Error("There is no such step.");
    }
  }

  async function takeAll(some: Step[]) {
    for (const [index, step] of some.entries()) {
      await take(step).catch((error) => {
        throw new Error(`Step ${index + 1}, ${JSON.stringify(step)}: ${error.message}`, { cause: error });
      });
    }
  }

  await takeAll(steps);
}

/** Declares a test for each scenario. */
export function testScenarios({ createStack, cannotRun = {}, getServer }: Engine): void {
  const unknown = Object.keys(cannotRun).filter((name) => !scenarios.some((scenario) => scenario.name === name));
  if (unknown.length > 0) throw new Error(`There is no scenario named ${unknown.join(" or ")}.`);
  const startOwn = async () => putBehindProxy(await startServer());
  let shared: Promise<ProxiedServer>;

  function declare(test: typeof it.concurrent, { name, about, alone, steps }: Scenario) {
    if (name in cannotRun) return it.todo(`${name}: ${cannotRun[name]}`);
    async function run() {
      const server = getServer?.() ?? (await (alone ? startOwn() : (shared ??= startOwn())));
      await play(steps, await createStack(server, name), server);
    }
    test(`${name}: ${about}`, run, SCENARIO_LIMIT_MS);
  }

  const inTurn = scenarios.filter(({ alone }) => alone && getServer !== undefined);
  // Those that must be alone are slow, so they begin first.
  const atOnce = scenarios.filter((one) => !inTurn.includes(one)).sort((a, b) => Number(!a.alone) - Number(!b.alone));
  describe("together", () => atOnce.forEach((one) => declare(it.concurrent, one)));
  if (inTurn.length > 0) describe("alone", () => inTurn.forEach((one) => declare(it, one)));
}
