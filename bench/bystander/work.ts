// What a piece of heavy work is, and the ways of asking that several of them share.
import type { Reply } from "../answer-reader.js";
import { requireEqual } from "../failures.js";
import { median } from "../figures.js";
import type { Waitcond } from "../servers.js";
import { requireOk } from "../wire.js";

export interface Done {
  /** The times of single requests, by what they asked for. */
  readonly timesMs?: Readonly<Record<string, number>>;
  /** Resolves when the server has finished what it put off. The bystanders go on until then. */
  readonly aftermath?: () => Promise<void>;
  /** Throws unless the work was really done, and done right. It runs after the last bystander, so it may be slow. */
  readonly check: () => unknown;
}

export interface Prepared {
  /** When the work begins, if the server begins it by itself. */
  readonly dueMs?: number;
  readonly run: () => Promise<Done>;
}

export interface HeavyWork {
  readonly title: string;
  readonly postgresOnly?: true;
  /** Whether the bystanders come to a listener of their own, as with `--signal-listen`. */
  readonly hasSignalListener?: true;
  /** Sets a new server up for the work. It is not measured. */
  readonly prepare: (server: Waitcond) => Promise<Prepared>;
}

export interface Page<Item> {
  readonly items: Item[];
}

const REPEATS = 5;

export function parseReply(reply: Reply): unknown {
  requireOk(reply);
  return JSON.parse(reply.body);
}

/** Sends a GET for each path at once, each on its own connection. Only the first answer's body is kept. */
export function getAtOnce(server: Waitcond, paths: readonly string[]): Promise<Reply[]> {
  return Promise.all(paths.map((path, index) => server.send("GET", path, { discard: index > 0 })));
}

/** Gives the first answer, once all are found to be successes of its length. */
export function parseAlike(replies: readonly Reply[]): unknown {
  replies.forEach(requireOk);
  requireEqual("The number of lengths that the answers have", new Set(replies.map(({ bytes }) => bytes)).size, 1);
  return JSON.parse(replies[0]?.body ?? "");
}

/** Sends a request five times, one after the other. Gives the median time and the last answer. */
export async function timeRequest(send: () => Promise<Reply>): Promise<{ ms: number; reply: Reply }> {
  const timesMs = [];
  for (;;) {
    const startMs = performance.now();
    const reply = await send();
    timesMs.push(performance.now() - startMs);
    requireOk(reply);
    if (timesMs.length === REPEATS) return { ms: median(timesMs), reply };
  }
}
