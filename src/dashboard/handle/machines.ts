// A handle's machines, put together from the ids that it expects and the signals that it holds.
import type { Handle, Signal } from "../../client/index.js";

/** In the order in which an operator wants to hear of them. */
export const standingNames = {
  failed: "Failed",
  missing: "Missing",
  progress: "In progress",
  succeeded: "Succeeded",
} as const;
export type Standing = keyof typeof standingNames;
export const standings = Object.keys(standingNames) as Standing[];

export interface Machine {
  readonly id: string;
  readonly standing: Standing;
  readonly signal?: Signal;
}

export const getStanding = (signal: Signal | undefined): Standing =>
  signal === undefined
    ? "missing"
    : ({ SUCCESS: "succeeded", FAILURE: "failed", PROGRESS: "progress" } as const)[signal.status];

const naturalOrder = new Intl.Collator("en", { numeric: true });

/** The expected ids in their own order, then the others. `signals` may be only some of a large handle's. */
export function listMachines({ expect, missing }: Handle, signals: readonly Signal[]): Machine[] {
  const heard = new Map(signals.map((signal) => [signal.id, signal]));
  const expected = new Set(expect);
  const withoutResult = new Set(missing);
  const others = [...heard.keys()].filter((id) => !expected.has(id)).sort(naturalOrder.compare);
  return [...expected, ...others]
    .filter((id) => heard.has(id) || withoutResult.has(id))
    .map((id) => ({ id, signal: heard.get(id), standing: getStanding(heard.get(id)) }));
}

/** Results are counted by the server, so those figures are exact whatever was loaded. */
export function countStandings(handle: Handle, machines: readonly Machine[]): Record<Standing, number> {
  const amount = (standing: Standing) => machines.filter((machine) => machine.standing === standing).length;
  const progress = amount("progress");
  const { count, received, failures, max_failures, expect } = handle;
  // A failure that is tolerated leaves its place for another machine to fill.
  const accounted = received + progress + (failures > max_failures ? failures : 0);
  const missing = expect === null ? Math.max(0, count - accounted) : amount("missing");
  return { failed: failures, missing, progress, succeeded: received };
}

/** All the machines if they fit. Otherwise trouble comes first, and each kind of it keeps a share of the room. */
export function pickMostTelling(machines: readonly Machine[], limit: number): readonly Machine[] {
  if (machines.length <= limit) return machines;
  const seen = { failed: 0, missing: 0, progress: 0, succeeded: machines.length };
  return machines
    .map((machine) => ({ machine, rank: seen[machine.standing]++ }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, limit)
    .map(({ machine }) => machine)
    .sort((a, b) => standings.indexOf(a.standing) - standings.indexOf(b.standing));
}
