// What a handle's page loads. Every request is one bounded page, whatever the handle holds.
import type { Client, Event, Page, Rejection, ShownHandle, Signal } from "../../client/index.js";
import { listMachines, type Machine } from "./machines.js";

export const PAGE_SIGNALS = 1000;
export const PAGE_EVENTS = 200;
const PAGE_REJECTIONS = 100;
const FAILURES_IN_FULL = 2;
const CHART_SAMPLES = 20;
const EVENTS_PER_SAMPLE = 10;

/** How many successes there were at a moment. */
type Point = readonly [atMs: number, received: number];

interface Details {
  readonly lastSeq: number;
  readonly machines: Machine[];
  /** Whether `machines` has every id that has no success. */
  readonly allTrouble: boolean;
  readonly arrivals: Point[];
  /** The first failures, with their data and logs. */
  readonly failures: Signal[];
  /** The newest events, newest first. */
  readonly events: Page<Event>;
  readonly rejections: Rejection[];
}

export interface View {
  readonly handle: ShownHandle;
  readonly details: Details;
}

export async function loadSignal(client: Client, name: string, id: string): Promise<Signal | undefined> {
  return (await client.listSignals(name, { id })).items[0];
}

/** The first page by id. Where that is not all, failures and progress get a page each, so that none hides behind it. */
async function loadSignals(client: Client, name: string) {
  const fetchPage = (status?: Signal["status"]) =>
    client.listSignals(name, { status, brief: true, limit: PAGE_SIGNALS });
  const first = await fetchPage();
  const trouble = first.next === null ? [] : await Promise.all([fetchPage("FAILURE"), fetchPage("PROGRESS")]);
  return {
    signals: [first, ...trouble].flatMap(({ items }) => items),
    allSignals: first.next === null,
    allTrouble: trouble.every(({ next }) => next === null),
  };
}

function toArrivalPoints(signals: readonly Signal[]): Point[] {
  return signals
    .filter(({ status }) => status === "SUCCESS")
    .map(({ at }) => Date.parse(at))
    .sort((a, b) => a - b)
    .map((atMs, index) => [atMs, index + 1]);
}

/** Each signal's event holds the tally of its moment, so a few spread over the timeline give exact points. */
async function sampleArrivals(client: Client, handle: ShownHandle, newest: readonly Event[]): Promise<Point[]> {
  const stride = (newest[0]?.seq ?? 0) / CHART_SAMPLES;
  const pages = await Promise.all(
    Array.from({ length: CHART_SAMPLES }, (_, index) =>
      client.listEvents(handle.name, { after: Math.floor(index * stride), limit: EVENTS_PER_SAMPLE }),
    ),
  );
  return [...pages.flatMap(({ items }) => items), ...newest]
    .filter((event) => event.type === "signal")
    .filter(({ generation }) => generation === handle.generation)
    .sort((a, b) => a.seq - b.seq)
    .map(({ at, received }) => [Date.parse(at), received]);
}

/** The log also holds refusals from before a reset, and of a deleted handle of the same name. Those are the oldest. */
async function loadRejections(client: Client, { name, rejections }: ShownHandle): Promise<Rejection[]> {
  if (rejections === 0) return [];
  const { items } = await client.listRejections({ handle: name, limit: PAGE_REJECTIONS });
  let left = rejections;
  return items.filter(({ times }) => {
    const own = left > 0;
    left -= times;
    return own;
  });
}

async function loadDetails(client: Client, handle: ShownHandle, lastSeq: number): Promise<Details> {
  const { name } = handle;
  const [{ signals, allSignals, allTrouble }, events, rejections, failures] = await Promise.all([
    loadSignals(client, name),
    client.listEvents(name, { order: "desc", limit: PAGE_EVENTS }),
    loadRejections(client, handle),
    handle.failures > 0 ? client.listSignals(name, { status: "FAILURE", limit: FAILURES_IN_FULL }) : undefined,
  ]);
  const arrivals = allSignals ? toArrivalPoints(signals) : await sampleArrivals(client, handle, events.items);
  const machines = listMachines(handle, signals);
  return { lastSeq, machines, allTrouble, arrivals, failures: failures?.items ?? [], events, rejections };
}

/** Every change is an event, so the details are loaded again only when there is a new one. */
export async function loadView(client: Client, name: string, previous: View | undefined): Promise<View> {
  // Read first, so that a change during the rest of the load makes the next poll load it all again.
  const lastSeq = (await client.listEvents(name, { order: "desc", limit: 1 })).items[0]?.seq ?? 0;
  const handle = await client.getHandle(name);
  const unchanged = previous?.handle.id === handle.id && previous.details.lastSeq === lastSeq;
  return { handle, details: unchanged ? previous.details : await loadDetails(client, handle, lastSeq) };
}
