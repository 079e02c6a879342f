// One handle's machines reading another's data, and all that they must not read.
import { apiAt, seriesOf } from "../support/api.js";
import { eventually, run } from "../support/processes.js";
import { startServer, useServer } from "../support/server.js";

const server = useServer();
let pairs = 0;

async function createPair(leaderSettings = {}) {
  const name = `leader-${++pairs}`;
  return {
    name,
    leader: await server.create({ name, ...leaderSettings }),
    worker: await server.create({ reads: [name] }),
  };
}

const untilWaiting = (count: number, on = server) =>
  eventually(async () => seriesOf((await on.api("GET", "/metrics")).text).waitcond_data_waiters === count);
const succeed = (handle, data: unknown, id = "one") => server.signal(handle, { id, status: "SUCCESS", data });
const act = (name: string, action: string, body = {}) => server.ok("POST", `/v1/handles/${name}/${action}`, body);

describe("the data", () => {
  it("is text as it is, and all else as JSON with its digits", async () => {
    const { name, leader, worker } = await createPair({ count: 2, max_failures: 1 });
    await server.signal(leader, '{"id":"one","data":{"token":"s3cr\\u00e9t\\n","n":12345678901234567890,"o":{"a":1}}}');
    await server.signal(leader, { id: "bad", status: "FAILURE", data: "of a failure" });
    await succeed(leader, "plain", "two");
    const read = async (query: string) => {
      const { text, headers } = await server.readData(worker, `${name}?${query}`);
      return [text, headers.get("content-type").split(";")[0]];
    };
    expect(await read("id=one&field=token")).toEqual(["s3crét\n", "text/plain"]);
    expect(await read("id=one&field=n")).toEqual(["12345678901234567890", "application/json"]);
    expect(await read("id=one&field=o")).toEqual(['{"a":1}', "application/json"]);
    expect(await read("id=two")).toEqual(["plain", "text/plain"]);
    expect(await read("field=two")).toEqual(["plain", "text/plain"]);
    expect(Object.keys(JSON.parse((await read(""))[0])).sort()).toEqual(["one", "two"]);
    for (const query of ["id=one&field=other", "id=one&field=a", "id=two&field=length", "field=bad"])
      expect((await server.readData(worker, `${name}?${query}`)).body.code).toBe("field_not_found");
  });

  it("comes whole when it is large", async () => {
    const { name, leader, worker } = await createPair({ count: 2 });
    const data = { one: "1".repeat(900_000), two: "2".repeat(900_000) };
    for (const [id, value] of Object.entries(data)) await succeed(leader, value, id);
    expect((await server.readData(worker, name)).body).toEqual(data);
  });

  it("shows in the reader's timeline by name, id and field, and nowhere by its value", async () => {
    const { name, leader, worker } = await createPair();
    await succeed(leader, { token: "join-me" });
    await server.readData(await server.ok("PUT", `/v1/handles/${worker.name}/tokens/w1`), `${name}?id=one&field=token`);
    const { items } = await server.read(worker, "/events");
    expect(items.at(-1)).toMatchObject({ type: "read", name, id: "one", field: "token", by: "w1" });
    expect(JSON.stringify(items) + server.log()).not.toContain("join-me");
  });

  it.each(["leader?id=", "leader?field=", "leader?timeout=soon", "leader?other=1", "", "a/b"])(
    "is not asked for by %j",
    async (rest) => {
      const worker = await server.create({ reads: ["leader"], fail_on_malformed: true });
      expect((await server.readData(worker, rest)).body.code).toBe("invalid_query");
      expect(await server.read(worker)).toMatchObject({ state: "pending", rejections: 1 });
    },
  );
});

describe("a wait for it", () => {
  it("is refused with a body, whose memory it would hold", async () => {
    const { name, worker } = await createPair();
    const args = ["-sS", "-X", "GET", "-d", "body", "-H", `X-Auth-Token: ${worker.token}`];
    const { stdout } = await run("curl", [...args, `${worker.endpoint}/data/${name}`]);
    expect(JSON.parse(stdout).code).toBe("invalid_query");
  });

  it("lasts until the handle exists and that machine has succeeded", async () => {
    const worker = await server.create({ reads: ["to:come"] });
    const early = await server.readData(worker, "to%3Acome?timeout=0");
    expect([early.status, early.body.code, early.headers.get("retry-after")]).toEqual([503, "pending", "1"]);
    const waiting = server.readData(worker, "to:come?id=ONE");
    await untilWaiting(1);
    const leader = await server.create({ name: "to:come", expect: ["one", "two"] });
    await succeed(leader, "here");
    expect((await waiting).text).toBe("here");
    expect((await server.readData(worker, "to:come?timeout=0")).status).toBe(503);
  });

  it("lasts through a timeout and a rescue", async () => {
    const { name, leader, worker } = await createPair({ timeout: 5 });
    const waiting = server.readData(worker, name);
    await untilWaiting(1);
    server.clock.advance(5);
    await succeed(leader, "late");
    expect((await server.readData(worker, `${name}?timeout=0`)).body.code).toBe("pending");
    await act(name, "start");
    expect((await waiting).body).toEqual({ one: "late" });
  });

  it.each([
    [
      "that machine fails",
      "failed",
      ({ leader }) => server.signal(leader, { id: "one", status: "FAILURE", reason: "private", log: "private" }),
    ],
    [
      "its handle fails",
      "failed",
      ({ leader }) => server.signal(leader, { id: "two", status: "FAILURE", reason: "private" }),
    ],
    ["its handle is cancelled", "cancelled", ({ name }) => act(name, "cancel", { reason: "private" })],
    [
      "the name is taken out",
      "read_not_allowed",
      ({ worker }) => server.ok("PATCH", `/v1/handles/${worker.name}`, { reads: [] }),
    ],
    ["the reader is reset", "token_revoked", ({ worker }) => act(worker.name, "reset")],
    ["the reader is deleted", "handle_gone", ({ worker }) => server.ok("DELETE", `/v1/handles/${worker.name}`)],
  ])("ends at once when %s", async (_, code, end) => {
    const pair = await createPair();
    const waiting = server.readData(pair.worker, `${pair.name}?id=one&timeout=600`);
    await untilWaiting(1);
    await end(pair);
    const { body, text } = await waiting;
    expect(body.code).toBe(code);
    expect(text).not.toContain("private");
  });

  it("gives a success from before the handle failed, and none from after", async () => {
    const { name, leader, worker } = await createPair({ count: 3 });
    await succeed(leader, "in time");
    await server.signal(leader, { id: "bad", status: "FAILURE" });
    await succeed(leader, "late", "two");
    expect((await server.readData(worker, `${name}?id=one`)).text).toBe("in time");
    expect((await server.readData(worker, `${name}?id=two`)).body.code).toBe("failed");
  });

  it("has a cap of its own, which leaves engines their waits", async () => {
    const own = await startServer({ WAITCOND_MAX_DATA_WAITERS: "1", WAITCOND_MAX_WAITERS: "1" });
    const [leader, worker] = [await own.create({ name: "leader" }), await own.create({ reads: ["leader"] })];
    const first = own.readData(worker, "leader?id=one");
    await untilWaiting(1, own);
    expect((await own.readData(worker, "leader")).body.code).toBe("too_many_waiters");
    expect(own.logged("signal_rejected")).toMatchObject([{ code: "too_many_waiters" }]);
    const engine = own.read(leader, "/wait");
    await own.untilParked(1);
    await own.signal(leader, { id: "one", data: "value" });
    expect([(await first).text, (await engine).state]).toEqual(["value", "succeeded"]);
  });
});

it("retention keeps a handle for as long as another names it", async () => {
  const { name, leader, worker } = await createPair({ keep: 1 });
  const unnamed = await server.create({ keep: 1, reads: ["itself"], name: "itself" });
  for (const handle of [leader, unnamed]) await succeed(handle, "kept");
  server.clock.advance(2);
  const untilGone = (gone) =>
    eventually(async () => (await server.api("GET", `/v1/handles/${gone.name}`)).status === 404);
  await untilGone(unnamed);
  expect((await server.readData(worker, `${name}?id=one`)).text).toBe("kept");
  await server.ok("DELETE", `/v1/handles/${worker.name}`);
  await untilGone(leader);
});

it("every token, against every handle, reads only what reads allows now", async () => {
  const all = ["db", "web", "vault"];
  const call = (project: string, method: string, path: string, body?: object) =>
    server.ok(method, `/v1/handles/${path}?project=${project}`, body);
  async function add(project: string, name: string, reads: string[] | null) {
    const handle = await call(project, "PUT", name, { reads });
    await server.beat(handle, "id=one", `log of ${project}/${name}`);
    await server.signal(handle, {
      id: "one",
      data: `data of ${project}/${name}`,
      status: "SUCCESS",
      log: "log of a signal",
    });
    return handle;
  }
  const handles = {};
  for (const project of ["blue", "green"])
    for (const [name, reads] of Object.entries({ db: null, web: ["db"], vault: [] }))
      handles[`${project}/${name}`] = await add(project, name, reads);
  await add("green", "green-only", null);
  const bind = (name: string) => call("blue", "PUT", `${name}/tokens/m`);
  const changed = {};
  for (const name of ["reset", "kept", "forgotten", "narrowed", "deleted", "wide"]) {
    changed[name] = await add("blue", name, name === "wide" ? [...all, "green-only"] : all);
    changed[`${name} bound`] = await bind(name);
  }
  await call("blue", "POST", "reset/reset", {});
  await call("blue", "POST", "kept/reset", { keep_token: true });
  await call("blue", "DELETE", "forgotten/signals/m");
  await call("blue", "PATCH", "narrowed", { reads: ["web"] });
  await call("blue", "DELETE", "deleted");

  const NO = "read_not_allowed";
  const blue = all.map((name) => `data of blue/${name}`);
  const always = (code: string) => [code, code, code, code];
  // The answers for db, web, vault and green-only.
  const table = [
    [handles["blue/db"], always(NO)],
    [handles["blue/vault"], always(NO)],
    [handles["blue/web"], [blue[0], NO, NO, NO]],
    [handles["green/db"], always(NO)],
    [handles["green/vault"], always(NO)],
    [handles["green/web"], ["data of green/db", NO, NO, NO]],
    [changed["wide"], [...blue, "pending"]],
    [changed["wide bound"], [...blue, "pending"]],
    [changed["reset"], always("token_revoked")],
    [changed["reset bound"], always("token_revoked")],
    [changed["kept"], [...blue, NO]],
    [changed["kept bound"], [...blue, NO]],
    [changed["forgotten"], [...blue, NO]],
    [changed["forgotten bound"], always("token_revoked")],
    [changed["narrowed"], [NO, blue[1], NO, NO]],
    [changed["narrowed bound"], [NO, blue[1], NO, NO]],
    [changed["deleted"], always("handle_gone")],
    [changed["deleted bound"], always("handle_gone")],
    [{ ...changed["wide"], token: handles["blue/db"].token }, always("token_wrong_handle")],
    [{ ...changed["wide"], token: server.adminKey }, always("token_invalid")],
    [{ ...changed["wide"], token: "" }, always("token_missing")],
  ];
  for (const [row, [credentials, wanted]] of table.entries()) {
    const answers = [];
    for (const name of [...all, "green-only"])
      answers.push(await server.readData(credentials, `${name}?id=one&timeout=0`));
    expect([row, ...answers.map(({ status, text, body }) => (status === 200 ? text : body.code))]).toEqual([
      row,
      ...wanted,
    ]);
    expect(answers.map(({ text }) => text).join()).not.toMatch(/log of|eyJ/);
  }
  const { items } = await server.ok("GET", "/v1/rejections?project=blue&handle=db");
  expect(items.map(({ code }) => code)).toEqual(always(NO));

  // No token is a key, either.
  const asMachine = apiAt(server.url, changed["wide"].token);
  for (const below of ["data", "machines/one/log", "feed?include=output"])
    expect((await asMachine.api("GET", `/v1/handles/db/${below}`)).status).toBe(401);
});

it("a read key sees no log text on any route", async () => {
  const handle = await server.create({ count: 3, lost_after: 30, max_failures: 1 });
  for (const id of ["a", "b"]) await server.beat(handle, `id=${id}`, "password\n");
  await server.beat(handle, "id=a&offset=bad", "password\n");
  await server.signal(handle, { id: "b", status: "FAILURE", log: "password" });
  server.clock.advance(60);
  const reader = apiAt(server.url, (await server.ok("POST", "/v1/keys", { name: "viewer", role: "read" })).key);
  const at = `/v1/handles/${handle.name}`;
  const open = ["", "/machines", "/fleet", "/feed", "/events", "/signals", "/wait"].map((below) => at + below);
  for (const path of [...open, "/v1/handles", "/v1/rejections"])
    expect(JSON.stringify(await reader.ok("GET", path))).not.toContain("password");
  for (const below of ["/machines/a/log", "/feed?include=output"]) {
    expect((await reader.api("GET", at + below)).status).toBe(403);
    expect((await server.api("GET", at + below)).text).toContain("password");
  }
  expect((await server.api("GET", `${at}/fleet`)).text).toContain("password");
});
