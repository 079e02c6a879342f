// Plain HTTP calls to a server, sharing no code with the product's own client.
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./processes.js";

export async function ask(url: string, init?: RequestInit) {
  const response = await fetch(url, init);
  const text = await response.text();
  const isJson = /json/.test(response.headers.get("content-type") ?? "") && text !== "";
  const { status, statusText, headers } = response;
  return { status, statusText, headers, text, body: isJson ? JSON.parse(text) : undefined };
}

/** A scrape as values by series, each written as it is there. */
export const seriesOf = (scrape: string): Record<string, number> =>
  Object.fromEntries([...scrape.matchAll(/^(\w\S*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]));

const asBody = (body: unknown) =>
  body === undefined || typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);

/** The path of a handle, or of what lies below it, for an admin key or a key of the handle's project. */
export function handlePath({ name, project = "default" }: { name: string; project?: string }, below = "") {
  const path = `/v1/handles/${name}${below}`;
  if (project === "default" || /[?&]project=/.test(below)) return path;
  return `${path}${below.includes("?") ? "&" : "?"}project=${encodeURIComponent(project)}`;
}

export function apiAt(url: string, key: string) {
  /** Any answer. An object is sent as JSON, and text or bytes as they are. */
  const api = (method: string, path: string, body?: unknown) =>
    ask(url + path, { method, headers: { authorization: `Bearer ${key}` }, body: asBody(body) });

  /** The body of an answer that must be a 200. */
  async function ok(method: string, path: string, body?: unknown) {
    const answer = await api(method, path, body);
    if (answer.status !== 200) throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
    return answer.body;
  }

  /** How many requests are parked on this node. */
  const countParked = async () => seriesOf((await api("GET", "/metrics")).text).waitcond_waiters;

  /**
   * Until a program is parked in its wait. A busy computer may take long over what comes before. A program that ends
   * without waiting fails the test with what it printed.
   */
  async function untilWaiting(running: Promise<unknown>, limitMs = 150_000) {
    let outcome: unknown;
    const end = (value: unknown) => (outcome = value);
    running.then(end, end);
    await eventually(async () => {
      await sleep(200);
      return outcome !== undefined || (await countParked()) === 1;
    }, limitMs);
    expect(outcome).toBeUndefined();
  }

  return {
    api,
    ok,
    untilWaiting,
    create: (settings: object = {}) => ok("POST", "/v1/handles", settings),
    /** A handle, or what lies below it, such as "/signals". */
    read: (handle: { name: string; project?: string }, below = "") => ok("GET", handlePath(handle, below)),
    /** Until just so many requests are parked on this node. */
    untilParked: (count: number) => eventually(async () => (await countParked()) === count),
    /** Beats as a machine would. `query` is its parameters. */
    beat: ({ endpoint, token }: { endpoint: string; token: string }, query: string, output?: string | Uint8Array) =>
      ask(`${url}${endpoint.slice(endpoint.lastIndexOf("/signal/"))}/beat?${query}`, {
        method: "POST",
        headers: { "x-auth-token": token },
        body: output,
      }),
    /** Asks for another handle's data as a machine would. `rest` is that handle's name, and any query. */
    readData: ({ endpoint, token }: { endpoint: string; token: string }, rest: string) =>
      ask(`${url}${endpoint.slice(endpoint.lastIndexOf("/signal/"))}/data/${rest}`, {
        headers: { "x-auth-token": token },
      }),
    /** Signals as a machine would, to this server whichever node gave the credentials. */
    signal: ({ endpoint, token }: { endpoint: string; token: string }, body: unknown = { status: "SUCCESS" }) =>
      ask(url + endpoint.slice(endpoint.lastIndexOf("/signal/")), {
        method: "POST",
        headers: { "x-auth-token": token },
        body: asBody(body),
      }),
  };
}
