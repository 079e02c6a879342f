// What stands between a client and the server: proxies, captive pages and silence.
import { jest } from "@jest/globals";
import { Client, type Transport } from "../../src/client/index.js";

const verdict = (state: string) => () =>
  Response.json({ verdict: state, cursor: "next", handle: { name: "web", state } });
const [succeeded, pending] = [verdict("succeeded"), verdict("pending")];
const badGateway = () => new Response("<html>", { status: 502 });
const problem = (status: number, code: string, headers = {}) =>
  Response.json({ status, code, detail: code, hint: "" }, { status, headers });
const after = (ms: number, answer: () => Response) => () =>
  new Promise<Response>((resolve) => setTimeout(() => resolve(answer()), ms));

/** A client whose requests get these answers in turn, and the last one from then on. */
function answering(...answers: (() => Response | Promise<Response>)[]) {
  const asked: { url: string; body: { timeout: number }; atMs: number }[] = [];
  const transport: Transport = async (url, { body }) => {
    asked.push({ url, body: JSON.parse(body as string), atMs: performance.now() });
    return answers[Math.min(asked.length, answers.length) - 1]();
  };
  return { asked, client: new Client({ url: "http://127.0.0.1/prefix", apiKey: "key", transport }) };
}

/** What the promise gives or throws, with time passing as fast as it needs. */
async function outcomeOf(promise: Promise<unknown>) {
  const outcome = promise.catch((error) => error);
  await jest.runAllTimersAsync();
  return outcome;
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

describe("a wait", () => {
  it("goes on through pending answers, a proxy's errors and 503s", async () => {
    const { client, asked } = answering(pending, badGateway, () => problem(503, "unavailable"), succeeded);
    expect(await outcomeOf(client.wait("web"))).toMatchObject({ verdict: "succeeded" });
    expect(asked[0].url).toBe("http://127.0.0.1/prefix/v1/handles/web/wait");
  });

  it("gives a handle that was deleted meanwhile as it last stood, and cancelled", async () => {
    const seen = () => Response.json({ verdict: "pending", handle: { name: "web", state: "pending", received: 1 } });
    const gone = () => Response.json({ verdict: "cancelled", reason: "deleted", handle: null });
    const outcome = await outcomeOf(answering(seen, gone).client.wait("web"));
    expect(outcome).toMatchObject({ name: "web", received: 1, state: "cancelled", reason: "deleted" });
  });

  it("keeps to Retry-After", async () => {
    const { client, asked } = answering(() => problem(503, "unavailable", { "retry-after": "7" }), succeeded);
    await outcomeOf(client.wait("web"));
    expect(asked[1].atMs - asked[0].atMs).toBeGreaterThanOrEqual(7000);
  });

  it("pauses between answers that come at once", async () => {
    const { client, asked } = answering(pending, pending, succeeded);
    await outcomeOf(client.wait("web"));
    expect(asked[2].atMs - asked[1].atMs).toBeGreaterThanOrEqual(250);
  });

  it("does not retry a wrong key", async () => {
    const { client, asked } = answering(() => problem(401, "unauthorized"));
    expect(await outcomeOf(client.wait("web"))).toMatchObject({ code: "unauthorized" });
    expect(asked).toHaveLength(1);
  });

  it("gives up on an outage that is longer than retrySeconds", async () => {
    const { client, asked } = answering(badGateway);
    expect(await outcomeOf(client.wait("web", { retrySeconds: 60 }))).toMatchObject({ status: 502 });
    expect(Math.round((asked.at(-1).atMs - asked[0].atMs) / 1000)).toBe(60);
  });

  it("measures each outage by itself", async () => {
    const { client, asked } = answering(badGateway, pending, after(20_000, badGateway), succeeded);
    expect(await outcomeOf(client.wait("web", { retrySeconds: 5 }))).toMatchObject({ verdict: "succeeded" });
    expect(asked.map(({ body }) => body.timeout)).toEqual([0, 0, 25, 0]);
  });

  it("can be aborted between attempts", async () => {
    const stop = new AbortController();
    const waiting = answering(badGateway).client.wait("web", { signal: stop.signal, onRetry: () => stop.abort("no") });
    expect(await outcomeOf(waiting)).toBe("no");
  });
});

describe("an answer that is not waitcond's", () => {
  it.each([
    ["a page", () => new Response("<html>"), "not a JSON object"],
    ["JSON of another kind", () => Response.json("ok"), "not a JSON object"],
    ["an object of another kind", () => Response.json({ ok: true }), "no verdict"],
    ["a redirect", () => new Response(null, { status: 301, headers: { location: "/login" } }), "redirect to /login"],
  ])("is an error when it is %s", async (_, answer, words) => {
    const error = await outcomeOf(answering(answer).client.wait("web"));
    expect(error).toMatchObject({ name: "ConnectionError", message: expect.stringContaining(words) });
  });

  it("is waited for under a limit that is longer than a timer can be", async () => {
    const transport: Transport = (_, { signal }) =>
      new Promise((resolve, reject) => {
        signal.onabort = reject;
        setTimeout(() => resolve(Response.json({ name: "web" })), 60_000);
      });
    const client = new Client({ url: "http://127.0.0.1", apiKey: "key", transport, timeoutSeconds: Infinity });
    expect(await outcomeOf(client.getHandle("web"))).toEqual({ name: "web" });
  });

  it("is given up when it never comes", async () => {
    const transport: Transport = (_, { signal }) => new Promise((_, reject) => (signal.onabort = reject));
    const client = new Client({ url: "http://127.0.0.1", apiKey: "key", transport, timeoutSeconds: 5 });
    expect(await outcomeOf(client.poll("web", { timeout: 10 }))).toMatchObject({
      message: "No answer came within 15 s",
      transient: true,
    });
  });
});
