// Beats, and the output that they carry.
import { ask } from "../support/api.js";
import { startServer, useServer } from "../support/server.js";

const server = useServer();
const logOf = (handle, id = "a", query = "") => server.read(handle, `/machines/${id}/log${query}`);
const idsOf = async (handle) => (await server.read(handle, "/machines")).items.map(({ id }) => id);

describe("a beat", () => {
  it("is answered with the next offset and the pace, and neither counts nor adds an event", async () => {
    const handle = await server.create({ idle_timeout: 60 });
    const answer = await server.beat(handle, "id=a&offset=0&stream=s", "hello\n");
    expect(answer.text).toBe('{"next":6,"every":10}\n');
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, deadline: handle.deadline });
    expect((await server.read(handle, "/events")).items.map(({ type }) => type)).toEqual(["created"]);
    expect((await server.read(handle, "/signals")).items).toEqual([]);
    expect(await logOf(handle)).toMatchObject({ text: "hello\n", next: 6, dropped: 0, state: "booting" });
    expect(server.log()).not.toContain("hello");
  });

  it.each([
    [1, 0.33],
    [10, 3],
    [3600, 10],
  ])("comes at most a third of a lost_after of %d s later", async (lost_after, every) => {
    expect((await server.beat(await server.create({ lost_after }), "id=a")).body.every).toBe(every);
  });

  it("is told to stop by its own result, and not by the handle's end", async () => {
    const handle = await server.create();
    await server.signal(handle, { id: "a", status: "FAILURE" });
    expect((await server.beat(handle, "id=b")).body.every).toBe(10);
    expect((await server.beat(handle, "id=a", "last words")).body.every).toBe(0);
    expect(await logOf(handle)).toMatchObject({ text: "last words", state: "failed" });
  });

  it("takes its id from a bound token, and as expect spells it", async () => {
    const handle = await server.create({ expect: ["Web-1", "web-2"] });
    await server.beat(handle, "id=WEB-1", "one");
    await server.beat(await server.ok("PUT", `/v1/handles/${handle.name}/tokens/web-2`), "", "two");
    expect([(await logOf(handle, "web-1")).text, (await logOf(handle, "web-2")).text]).toEqual(["one", "two"]);
    expect(await idsOf(handle)).toEqual(["Web-1", "web-2"]);
  });

  it("keeps an automatic id from taking its machine's", async () => {
    const handle = await server.create({ count: 2 });
    await server.beat(handle, "id=1");
    expect((await server.signal(handle)).body.id).toBe("2");
  });

  it.each([
    ["id=other", "unexpected_id"],
    ["", "unexpected_id"],
    ["id=a%0Ab", "invalid_id"],
    ["id=a&offset=-1", "invalid_query"],
    ["id=a&offset=1&offset=2", "invalid_query"],
    ["id=a&stream=a%20b", "invalid_query"],
    ["id=a&status=SUCCESS", "invalid_query"],
  ])("with the query %j is refused as %s, is logged, and fails nothing", async (query, code) => {
    const handle = await server.create({ expect: ["a"], fail_on_malformed: true });
    const { body } = await server.beat(handle, query, '{"status":"FAILURE","password":"hunter2"}');
    expect(body.code).toBe(code);
    const { items } = await server.ok("GET", `/v1/rejections?handle=${handle.name}`);
    expect(items).toMatchObject([{ code, good_token: true, excerpt: "" }]);
    expect(server.logged("signal_rejected").at(-1)).toMatchObject({ code, request_id: body.request_id });
    expect(await server.read(handle)).toMatchObject({ state: "pending", failures: 0, rejections: 1 });
  });

  it("is refused with no id, no token, the wrong method or too large a body", async () => {
    const handle = await server.create({ fail_on_malformed: true });
    const answers = [
      await server.beat(handle, ""),
      await server.beat({ ...handle, token: "" }, "id=a"),
      await ask(`${handle.endpoint}/beat?id=a`, { headers: { "x-auth-token": handle.token } }),
      await server.beat(handle, "id=a", "x".repeat(2 ** 20 + 1)),
    ];
    expect(answers.map(({ body }) => body.code)).toEqual([
      "invalid_id",
      "token_missing",
      "method_not_allowed",
      "too_large",
    ]);
    expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 4 });
    expect(await idsOf(handle)).toEqual([]);
  });
});

describe("output", () => {
  it("repeats nothing for a retry, appends a new stream, and counts a gap as dropped", async () => {
    const handle = await server.create();
    const nexts = [];
    for (const [query, text] of [
      ["stream=one&offset=0", "ab"],
      ["stream=one&offset=0", "abcd"],
      ["stream=two&offset=0", "EF"],
      ["stream=one&offset=0", "ab"],
      ["stream=two&offset=10", "GH"],
      ["stream=two", "IJ"],
    ])
      nexts.push((await server.beat(handle, `id=a&${query}`, text)).body.next);
    expect(nexts).toEqual([2, 4, 2, 4, 12, 14]);
    expect(await logOf(handle)).toMatchObject({ text: "abcdEFGHIJ", dropped: 8, next: 18 });
    expect(await logOf(handle, "a", "?after=15")).toMatchObject({ text: "HIJ", dropped: 0, next: 18 });
  });

  it("keeps the last 64 KiB", async () => {
    const handle = await server.create();
    const whole = Array.from({ length: 150_000 }, (_, line) => `${line}\n`).join("");
    const cuts = [0, 800_000, 830_000, 860_000, 890_000, 920_000, whole.length];
    for (const [index, offset] of cuts.slice(0, -1).entries())
      await server.beat(handle, `id=a&offset=${offset}`, whole.slice(offset, cuts[index + 1]));
    expect(await logOf(handle)).toMatchObject({ text: whole.slice(-65_536), dropped: whole.length - 65_536 });
  });

  it("has a token masked, though it is split between beats or has lost its head", async () => {
    const handle = await server.create();
    await server.beat(handle, "id=a&offset=0", `+ curl ${handle.token.slice(0, 50)}`);
    await server.beat(handle, "id=a&offset=57", `${handle.token.slice(50)} and `);
    await server.beat(handle, "id=a&offset=9000", `${handle.token.slice(50)} again`);
    expect((await logOf(handle)).text).toBe("+ curl [token] and [token] again");
  });

  it("is waited for", async () => {
    const handle = await server.create();
    const waiting = logOf(handle, "a", "?timeout=30");
    await server.untilParked(1);
    await server.beat(handle, "id=b", "another's");
    await server.beat(handle, "id=a", "NUL \0 stays");
    const { text, next } = await waiting;
    expect(text).toBe("NUL \0 stays");
    const untilResult = logOf(handle, "a", `?after=${next}&timeout=30`);
    await server.untilParked(1);
    await server.signal(handle, { id: "a", status: "SUCCESS" });
    expect(await untilResult).toMatchObject({ text: "", next, dropped: 0, state: "succeeded" });
  });

  it("is the failure's own log for a machine that sent none live", async () => {
    const handle = await server.create();
    await server.signal(handle, { id: "a", status: "FAILURE", log: "disk full\n" });
    expect(await logOf(handle)).toMatchObject({ text: "disk full\n", next: 10, dropped: 0, state: "failed" });
  });

  it("goes ten minutes after a success, unless it is to be kept or the machine fails after all", async () => {
    const handle = await server.create({ count: 9, max_failures: 9, timeout: "1d" });
    const ids = ["good", "kept", "bad", "turned"];
    for (const id of ids) {
      await server.beat(handle, `id=${id}${id === "kept" ? "&logs=keep" : ""}`, "password");
      await server.signal(handle, { id, status: id === "bad" ? "FAILURE" : "SUCCESS" });
    }
    await server.signal(handle, { id: "turned", status: "FAILURE" });
    server.clock.advance(590);
    expect((await logOf(handle, "good")).text).toBe("password");
    server.clock.advance(10);
    expect(await logOf(handle, "good")).toMatchObject({ text: "", dropped: 8 });
    expect((await server.read(handle, "/feed?include=output")).output.map(({ id }) => id)).toEqual(ids.slice(1));
  });

  it("is neither stored nor asked for by a server whose live logs are off", async () => {
    const own = await startServer({ WAITCOND_LIVE_LOGS: "off" });
    const handle = await own.create();
    expect((await own.beat(handle, "id=a", "password")).body).toEqual({ next: 8, every: 10 });
    expect(await own.read(handle, "/machines/a/log")).toMatchObject({ text: "", state: "booting" });
    const wrap = async (query) =>
      (await own.api("POST", `/v1/handles/${handle.name}/userdata${query}`, "#!/bin/sh\n:\n")).text;
    expect(await wrap("?logs=keep")).toBe(await wrap("?logs=failure"));
    expect(await wrap("")).not.toBe(await wrap("?logs=none"));
  });
});

describe("a machine that is removed", () => {
  it.each([
    ["forgetting", (name) => server.ok("DELETE", `/v1/handles/${name}/signals/a`)],
    ["a reset", (name) => server.ok("POST", `/v1/handles/${name}/reset`, { keep_token: true })],
    [
      "leaving expect",
      async (name) => {
        await server.ok("PATCH", `/v1/handles/${name}`, { expect: ["b"] });
        await server.ok("PATCH", `/v1/handles/${name}`, { expect: null });
      },
    ],
  ])("by %s loses its log, and its old stream is stopped and ignored", async (_, remove) => {
    const handle = await server.create();
    await server.beat(handle, "id=a&stream=old&offset=0", "old boot");
    await remove(handle.name);
    expect((await server.beat(handle, "id=a&stream=old&offset=8", "more")).body).toEqual({ next: 12, every: 0 });
    expect(await idsOf(handle)).toEqual([]);
    expect((await server.beat(handle, "id=a&stream=new&offset=0", "new boot")).body.every).toBe(10);
    expect((await server.beat(handle, "id=a&stream=old&offset=12", "more")).body.every).toBe(0);
    expect(await logOf(handle)).toMatchObject({ text: "new boot", dropped: 0 });
    expect((await server.read(handle, "/feed?include=output")).output).toEqual([
      { id: "a", text: "new boot", dropped: 0 },
    ]);
  });

  it("by leaving expect is stopped, and not refused", async () => {
    const handle = await server.create({ expect: ["a", "b"] });
    await server.beat(handle, "id=b&stream=s");
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { expect: ["a"] });
    expect((await server.beat(handle, "id=b&stream=s")).body.every).toBe(0);
    expect((await server.beat(handle, "id=b&stream=new")).body.code).toBe("unexpected_id");
    expect((await server.read(handle)).rejections).toBe(1);
  });

  it("is not one whose id is only spelled anew", async () => {
    const handle = await server.create();
    await server.beat(handle, "id=WEB&stream=s", "one ");
    await server.beat(handle, "id=DB&stream=s");
    await server.signal(handle, { id: "db", status: "SUCCESS" });
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { expect: ["web", "db"] });
    await server.beat(handle, "id=WEB&stream=s", "two");
    expect((await logOf(handle, "web")).text).toBe("one two");
    const counts = { missing: 0, booting: 1, lost: 0, succeeded: 1, failed: 0 };
    expect((await server.read(handle, "/fleet")).machines).toEqual(counts);
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { expect: ["Web", "Db"] });
    const { machines } = await server.read(handle, "/feed");
    expect(machines.map(({ id, state }) => `${id} ${state}`).sort()).toEqual(["Db succeeded", "Web booting"]);
  });
});
