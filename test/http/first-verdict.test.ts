// A verdict that is undone at once still reaches those who were waiting for it. On PostgreSQL they wait on a second
// node that gets no notifications, so it learns of the verdict only by its next poll.
import { databaseKind, databaseSettings } from "../support/database.js";
import { startProxy } from "../support/proxy.js";
import { startServer, type Server } from "../support/server.js";

let server: Server, waitersNode: Server;

beforeAll(async () => {
  const settings = await databaseSettings();
  server = waitersNode = await startServer(settings);
  if (databaseKind === "sqlite") return;
  const proxy = await startProxy(settings.WAITCOND_DATABASE_URL, { dropsNotifications: true });
  waitersNode = await startServer({ ...settings, WAITCOND_DATABASE_URL: proxy.url }, server.clock);
});

afterAll(() => expect([...server.logged("fault"), ...waitersNode.logged("fault")]).toEqual([]));

const change = ({ name }, method: string, below = "", body?: object) =>
  server.ok(method, `/v1/handles/${name}${below}`, body);

/** Parks a request for each path, runs `meanwhile`, and gives the answers' bodies. */
async function heard({ name }, paths: string[], meanwhile: () => Promise<unknown>) {
  const answers = paths.map((path) =>
    waitersNode.api("GET", `/v1/handles/${name}${path}${path.includes("?") ? "&" : "?"}timeout=10`),
  );
  await waitersNode.untilParked(paths.length);
  await meanwhile();
  return (await Promise.all(answers)).map(({ body }) => body);
}

const undoings = {
  "a delete": (handle) => change(handle, "DELETE"),
  "a reset": (handle) => change(handle, "POST", "/reset"),
  "a forgotten id": (handle) => change(handle, "DELETE", "/signals/a"),
  "a change of expect": (handle) => change(handle, "PATCH", "", { expect: ["b", "c"] }),
  "new settings for a new round": (handle) => change(handle, "PUT", "?reset=true", { expect: ["c"] }),
};

describe.each(Object.entries(undoings))("before %s", (_, undo) => {
  it("a success is heard, with its data", async () => {
    const handle = await server.create({ expect: ["a", "b"] });
    await server.signal(handle, { id: "b", data: 2 });
    const paths = ["/events?after=2", "/result", "/result?id=A", ...Array(50).fill("/wait")];
    const [events, result, ofOne, ...waits] = await heard(handle, paths, async () => {
      await server.signal(handle, { id: "a", data: 1 });
      await undo(handle);
    });
    const { id, name, project } = handle;
    const succeeded = { id, name, project, generation: 1, state: "succeeded", expect: ["a", "b"], missing: [] };
    expect(waits).toMatchObject(Array(50).fill({ ...succeeded, reason: "2 of 2 received" }));
    expect(result).toMatchObject({ ...succeeded, data: { a: 1, b: 2 } });
    expect(ofOne).toMatchObject({ signal: { id: "a", status: "SUCCESS", data: 1 }, data: { a: 1 } });
    expect(events.items.slice(0, 2)).toMatchObject([{ type: "signal" }, { type: "settled", state: "succeeded" }]);
  });

  it("one machine's failure is heard, on a handle that goes on waiting", async () => {
    const handle = await server.create({ expect: ["a", "b"], count: 1, max_failures: 1 });
    const answers = await heard(handle, ["/wait?id=a", "/result?id=a"], async () => {
      await server.signal(handle, { id: "a", status: "FAILURE", reason: "disk full", log: "ENOSPC" });
      await undo(handle);
    });
    expect(answers).toMatchObject([
      { signal: { status: "FAILURE", log: "ENOSPC" } },
      { code: "failed", detail: expect.stringContaining("disk full") },
    ]);
  });
});

it("hears each of several results that are forgotten in turn", async () => {
  const handle = await server.create({ count: 9 });
  const answers = await heard(handle, ["/wait?id=a", "/wait?id=b"], async () => {
    await Promise.all(["a", "b"].map((id) => server.signal(handle, { id })));
    for (const id of "ab") await change(handle, "DELETE", `/signals/${id}`);
  });
  expect(answers).toMatchObject([{ signal: { id: "a" } }, { signal: { id: "b" } }]);
});

it("hears a success before a higher count reopens the handle", async () => {
  const handle = await server.create();
  const answers = await heard(handle, ["/result"], async () => {
    await server.signal(handle, { id: "a", data: 1 });
    await change(handle, "PATCH", "", { count: 2 });
  });
  expect(answers).toMatchObject([{ state: "succeeded", count: 1, data: { a: 1 } }]);
});

it.each([
  ["POST", "/start"],
  ["POST", "/reset"],
  ["DELETE", ""],
])("hears a timeout that %s %s both finds and undoes", async (method, below) => {
  const handle = await server.create({ expect: ["a"], timeout: 60 });
  const answers = await heard(handle, ["/wait", "/wait?id=a", "/result"], async () => {
    server.clock.advance(3600);
    await change(handle, method, below);
  });
  const timedOut = { state: "timed_out", missing: ["a"], settled_at: handle.deadline };
  expect(answers).toMatchObject([timedOut, { ...timedOut, signal: null }, { code: "timed_out" }]);
});

it("hears the first of several verdicts, and never a later round's success for a failure", async () => {
  const handle = await server.create();
  const answers = await heard(handle, ["/wait", "/wait?id=a"], async () => {
    for (const status of ["FAILURE", "SUCCESS"]) {
      await server.signal(handle, { id: "a", status });
      await change(handle, "POST", "/reset", { keep_token: true });
    }
    await server.signal(handle, { id: "a" });
  });
  expect(answers).toMatchObject([{ state: "failed", generation: 1 }, { signal: { status: "FAILURE" } }]);
});

it("does not hear a verdict from before it parked", async () => {
  const handle = await server.create();
  await server.signal(handle, { id: "a" });
  await change(handle, "POST", "/reset", { keep_token: true });
  const answers = await heard(handle, ["/wait", "/wait?id=a"], () => change(handle, "DELETE"));
  expect(answers).toMatchObject([
    { state: "cancelled", generation: 2 },
    { state: "cancelled", signal: null },
  ]);
});
