// Real processes are killed under load. FAULT_KILLS sets how often, and FAULT_SEED the choices, though not the timing.
import { setTimeout as sleep } from "node:timers/promises";
import { spawnNodes } from "../cluster/support.js";
import { describeWithPostgres, startPostgres } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { seeded } from "../support/random.js";
import { startReceiver } from "../support/receiver.js";
import { spawnServer, type SpawnedServer } from "../support/server.js";
import { violationsOf } from "./checker.js";
import { Load } from "./load.js";

const KILLS = Number(process.env.FAULT_KILLS ?? 3);
const SEED = Number(process.env.FAULT_SEED ?? 1);
const STACKS_AT_ONCE = 20;
const WEBHOOK_LIMIT_MS = 150_000;
const LIMIT_MS = 300_000 + KILLS * 20_000;
const dice = seeded(SEED);
const aWhile = () => sleep(400 + 1000 * dice.random());

/** Gives a function for the handles that webhooks have told of so far, by name. */
async function receiveWebhooks(node: SpawnedServer) {
  const { url, requests } = await startReceiver();
  await node.ok("PUT", "/v1/webhooks/all", { url, events: ["handle.succeeded", "handle.failed", "handle.timed_out"] });
  const told = new Map<string, object[]>();
  return () => {
    for (const { data } of requests.splice(0).map(({ body }) => JSON.parse(body)))
      told.set(data.name, [...(told.get(data.name) ?? []), data]);
    return told;
  };
}

async function storedOf(node: SpawnedServer, history: { name: string }) {
  const { status, body: handle } = await node.api("GET", `/v1/handles/${history.name}`);
  if (status === 404) return undefined;
  const [signals, events] = await Promise.all(["/signals", "/events"].map((below) => node.read(history, below)));
  return { handle, signals: signals.items, events: events.items };
}

/** As a supervisor does, it starts a node again that gave up on reaching the database, as one may on a busy machine. */
async function launch(node: SpawnedServer, tries = 3): Promise<void> {
  await node.launch().catch((error) => {
    if (tries === 1 || !error.message.includes("timeout expired")) throw error;
    return launch(node, tries - 1);
  });
}

async function killAndRestart(node: SpawnedServer) {
  await node.stop("SIGKILL");
  await launch(node);
}

/** Runs `faults` under load, and gives the promises that were broken. */
async function underLoad(
  title: string,
  nodes: SpawnedServer[],
  faults: () => Promise<void>,
  webhookLimitMs = WEBHOOK_LIMIT_MS,
) {
  const told = await receiveWebhooks(nodes[0]);
  const load = new Load(nodes, dice, STACKS_AT_ONCE);
  await faults().finally(() => load.stop());
  const { histories } = load;
  // The checker names those that never came.
  await eventually(() => histories.every(({ name }) => told().has(name)), webhookLimitMs).catch(() => undefined);
  for (const history of histories)
    Object.assign(history, {
      stored: await storedOf(dice.pick(nodes), history),
      webhooks: told().get(history.name) ?? [],
    });
  await Promise.all(nodes.map((node) => node.stop()));

  const violations = histories.flatMap(violationsOf);
  const signals = histories.flatMap(({ signals }) => signals);
  const waits = histories.flatMap(({ waits }) => waits);
  const inState = (state: string) => histories.filter(({ stored }) => stored?.handle.state === state).length;
  const figures = {
    handles: { succeeded: inState("succeeded"), failed: inState("failed"), timedOut: inState("timed_out") },
    acknowledged: signals.filter(({ status }) => status === 200).length,
    late: signals.filter(({ body }) => body?.outcome === "late").length,
    waits: waits.length,
    slowestWakeMs: waits.reduce(
      (most, { body, sentMs, answeredMs }) =>
        Math.max(most, answeredMs - Math.max(sentMs, Date.parse(body?.settled_at))),
      0,
    ),
    ...load.figures,
    webhooks: [...told().values()].flat().length,
    violations: violations.length,
  };
  if (process.env.FAULT_KILLS) process.stderr.write(`${title}: ${JSON.stringify(figures)}\n`);
  // A run in which no fault met a request would prove nothing.
  expect(figures.brokenOff).toBeGreaterThan(0);
  expect(figures.acknowledged).toBeGreaterThan(0);
  return violations;
}

const killing =
  (server: SpawnedServer, kills: number, pause = aWhile) =>
  async () => {
    for (let kill = 0; kill < kills; kill++) await pause().then(() => killAndRestart(server));
  };

describe(`on SQLite (seed ${SEED})`, () => {
  it(
    `every promise holds through ${KILLS} kills`,
    async () => {
      const server = await spawnServer();
      expect(await underLoad("SQLite", [server], killing(server, KILLS))).toEqual([]);
    },
    LIMIT_MS,
  );

  it(
    "a server that answers before its commit is caught losing signals",
    async () => {
      const server = await spawnServer({ NODE_OPTIONS: `--import=${new URL("early-answer.js", import.meta.url)}` });
      // The fault sets in a second after each start.
      const faults = killing(server, 3, () => sleep(1000).then(aWhile));
      expect(await underLoad("Planted fault", [server], faults, 0)).toContainEqual(
        expect.stringMatching(/^lost: .*: machine/),
      );
    },
    LIMIT_MS,
  );
});

describeWithPostgres()(`on PostgreSQL (seed ${SEED})`, () => {
  it(
    `every promise holds through ${KILLS} kills of nodes, with cut connections and crashes of the database`,
    async () => {
      const postgres = await startPostgres();
      const proxy = await startProxy(await postgres.createDatabase());
      const nodes = await spawnNodes(proxy.url, 3);
      async function faults() {
        for (let kill = 1; kill <= KILLS; kill++) {
          await aWhile().then(() => killAndRestart(dice.pick(nodes)));
          if (kill % 2 === 1) await aWhile().then(proxy.cut);
          if (kill % 4 === 2) await aWhile().then(postgres.crash).then(postgres.launch);
        }
      }
      expect(await underLoad("PostgreSQL", nodes, faults)).toEqual([]);
    },
    LIMIT_MS,
  );
});
