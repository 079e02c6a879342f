// Clients that behave as real ones do: they ask any node, and try again until they have an answer. All they saw is kept.
import { setTimeout as sleep } from "node:timers/promises";
import type { seeded } from "../support/random.js";
import type { SpawnedServer } from "../support/server.js";

/** Far longer than any handle here stays pending, so a wait that lasts this long was not woken. */
export const WAIT_SECONDS = 45;
/** From the last fault. While they go on, a server on a busy machine may never be up for long enough to answer. */
const RETRY_LIMIT_MS = 120_000;
const LONGEST_PAUSE_MS = 2000;

export class Load {
  /** One for each handle: what its owner, machines and waiters were told. */
  readonly histories = [];
  readonly figures = { brokenOff: 0, unavailable: 0 };
  #stopping = false;
  #giveUpMs = Infinity;
  readonly #running: Promise<unknown>;

  constructor(
    private readonly nodes: SpawnedServer[],
    private readonly dice: ReturnType<typeof seeded>,
    stacksAtOnce: number,
  ) {
    const deploy = async () => {
      while (!this.#stopping) await this.#deploy();
    };
    this.#running = Promise.all(Array.from({ length: stacksAtOnce }, deploy));
  }

  /** Lets the handles under way come to their end. */
  async stop() {
    this.#stopping = true;
    this.#giveUpMs = Date.now() + RETRY_LIMIT_MS;
    await this.#running;
  }

  /** The first answer that is not a 503, with the times of the try that got it. */
  async #insist(request: (node: SpawnedServer) => ReturnType<SpawnedServer["api"]>) {
    for (let pauseMs = 100; Date.now() < this.#giveUpMs; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const sentMs = Date.now();
      try {
        const { status, body } = await request(this.dice.pick(this.nodes));
        if (status !== 503) return { status, body, sentMs, answeredMs: Date.now() };
        this.figures.unavailable++;
      } catch (error) {
        if (error.cause?.code !== "ECONNREFUSED") this.figures.brokenOff++;
      }
      await sleep(pauseMs * (0.5 + this.dice.random()));
    }
    return { status: "no answer", body: {} };
  }

  /** Some machines fail, some never report, some report twice at once, and some aim for the deadline itself. */
  async #deploy() {
    const { chance, pick, random } = this.dice;
    const name = `stack-${this.histories.length}`;
    const settings = { count: pick([3, 8, 20]), timeout: pick([1, 3, 8, 8]) };
    const history = { name, created: undefined, signals: [], waits: [] };
    this.histories.push(history);
    history.created = await this.#insist((node) => node.api("PUT", `/v1/handles/${name}`, settings));
    if (history.created.status !== 200) return;
    const handle = history.created.body;

    const machine = async (index: number) => {
      if (chance(0.01)) return;
      const sent = { id: `machine-${index}`, status: chance(0.015) ? "FAILURE" : "SUCCESS", data: `${name} ${index}` };
      await sleep(
        Math.max(0, chance(0.02) ? Date.parse(handle.deadline) - Date.now() - 40 * random() : 600 * random()),
      );
      const send = async () =>
        history.signals.push({ sent, ...(await this.#insist((node) => node.signal(handle, sent))) });
      await Promise.all(chance(0.2) ? [send(), send()] : [send()]);
    };
    const waiter = async () =>
      history.waits.push(
        await this.#insist((node) => node.api("GET", `/v1/handles/${name}/wait?timeout=${WAIT_SECONDS}`)),
      );
    await Promise.all([waiter(), waiter(), ...Array.from({ length: settings.count }, (_, index) => machine(index))]);
  }
}
