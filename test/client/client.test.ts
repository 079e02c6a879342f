import { inspect } from "node:util";
import { routes } from "../../src/api/routes.js";
import { ApiError, Client, ConnectionError, UnexpectedIdError } from "../../src/client/index.js";
import { freePort, run } from "../support/processes.js";
import { useServer } from "../support/server.js";

const server = useServer();
let client: Client;

beforeAll(() => {
  client = new Client({ url: `${server.url}/`, apiKey: server.adminKey });
});

describe("the client", () => {
  it("takes a handle through its whole life", async () => {
    const made = await client.putHandle("life", { expect: ["a", "b"], start: "manual", timeout: "10m" });
    expect(made).toMatchObject({ changed: true, count: 2, timeout: 600, started_at: null });
    expect(await client.patchHandle("life", { max_failures: 1 })).toMatchObject({ max_failures: 1, timeout: 600 });
    expect((await client.startHandle("life")).deadline).not.toBeNull();
    expect(await client.extendHandle("life", { by: "5m" })).toMatchObject({ state: "pending", timeout: 600 });
    await server.signal(await client.bindToken("life", "a"), { status: "SUCCESS", data: "one" });
    expect(await client.sendSignal("life", { id: "b", exit_code: 0 })).toMatchObject({ counted: true });
    expect(await client.getResult("life")).toMatchObject({ state: "succeeded", data: { a: "one", b: null } });
    expect(await client.forgetId("life", "b")).toMatchObject({ forgotten: true, missing: ["b"] });
    expect((await client.cancelHandle("life", { reason: "enough" })).reason).toContain("enough");
    expect(await client.resetHandle("life", { keep_token: true })).toMatchObject({ generation: 2, token: made.token });
    expect(await client.deleteHandle("life")).toEqual({ deleted: true });
  });

  it("has a method for each route, under its operation's name", () => {
    const renamed = { waitForHandle: "poll" };
    expect(Object.keys(routes).filter((id) => typeof client[renamed[id] ?? id] !== "function")).toEqual([]);
  });

  it("revokes a forgotten id's token unless it is told to keep it", async () => {
    const { name } = await client.createHandle();
    const bound = await client.bindToken(name, "a");
    await client.forgetId(name, "a", { keep_token: true });
    expect((await server.signal(bound)).status).toBe(200);
    await client.forgetId(name, "a");
    expect((await server.signal(bound)).body.code).toBe("token_revoked");
  });

  it("lists the signals of one status, page by page", async () => {
    const { name } = await client.createHandle({ count: 5, max_failures: 5 });
    const sent = { a: "SUCCESS", b: "FAILURE", c: "PROGRESS", d: "FAILURE" } as const;
    for (const [id, status] of Object.entries(sent)) await client.sendSignal(name, { id, status });
    const first = await client.listSignals(name, { status: "FAILURE", limit: 1 });
    expect(first.items).toMatchObject([{ id: "b" }]);
    const second = await client.listSignals(name, { status: "failure", cursor: first.next });
    expect(second).toMatchObject({ items: [{ id: "d" }], next: null });
    expect((await client.listSignals(name, { status: "FAILURE", id: "a" })).items).toEqual([]);
  });

  it("reads the metrics", async () => {
    expect(await client.getMetrics()).toContain("# TYPE waitcond_handles gauge");
  });

  it("throws the server's problem document", async () => {
    const error = await client.getHandle("absent").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ApiError);
    expect(error).toMatchObject({ status: 404, code: "handle_not_found", transient: false });
    expect(error.problem.request_id).toBeTruthy();
  });

  it("says why a connection failed", async () => {
    const lost = new Client({ url: `http://127.0.0.1:${await freePort()}`, apiKey: "key" });
    const error = await lost.whoami().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConnectionError);
    expect(error).toMatchObject({ status: null, transient: true, message: expect.stringContaining("ECONNREFUSED") });
  });

  it("does not take a mistake in TLS for an outage", async () => {
    const mistaken = new Client({ url: server.url.replace("http:", "https:"), apiKey: "key" });
    await expect(mistaken.wait("web")).rejects.toMatchObject({ name: "ConnectionError", transient: false });
  });

  it("gives one page when awaited, and every item when iterated", async () => {
    for (const name of ["page-1", "page-2", "page-3"]) await client.putHandle(name, { labels: { a: "1&2", b: "+" } });
    const query = { label: ["a=1&2", "b=+"], state: ["pending", "failed"], limit: 2 } as const;
    expect((await client.listHandles(query)).items).toHaveLength(2);
    const names = [];
    for await (const { name } of client.listHandles(query)) names.push(name);
    expect(names).toEqual(["page-3", "page-2", "page-1"]);
  });

  it("gives a whole number past 2^53 as a BigInt wherever data comes, and leaves all other values alone", async () => {
    const { name } = await client.createHandle();
    const long = [1234567890123456789n, -9007199254740992n];
    const data = { long, usual: [9007199254740991, 0.1234567890123456, 1e21, 0], text: '"1234567890123456789\\' };
    await client.sendSignal(name, { id: "a", data });
    expect(await client.getDataText(name)).toContain('"long":[1234567890123456789,-9007199254740992]');
    expect(await client.getData(name)).toEqual({ a: data });
    expect((await client.getResult(name)).data).toEqual({ a: data });
    expect((await client.listSignals(name)).items[0].data).toEqual(data);
    expect((await client.wait(name, { id: "a" })).signal.data).toEqual(data);
  });

  it.each([
    [{}, '{"status":"SUCCESS"}'],
    [{ status: undefined, log: "done" }, '{"status":"SUCCESS","log":"done"}'],
    [' {"log":"done","data":1.50}', ' {"status":"SUCCESS","log":"done","data":1.50}'],
    [{ exit_code: 3 }, '{"exit_code":3}'],
    [{ exitCode: 3 }, '{"exitCode":3}'],
    [{ status: null }, '{"status":null}'],
    [new Error("disk full"), "{}"],
    [Object.create({ toJSON: () => ({ status: "FAILURE" }) }), '{"status":"FAILURE"}'],
    [new (class Outcome {})(), "{}"],
    ["{}", "{}"],
  ])("sends the signal %j as %s", async (fields, sent) => {
    const transport = async (_, { body }) => Response.json({ body });
    const echoing = new Client({ url: server.url, apiKey: "key", transport });
    expect(await echoing.sendSignal("web", fields)).toEqual({ body: sent });
  });

  it("keeps long numbers, as text or through another parser", async () => {
    const { name } = await client.createHandle();
    await client.sendSignal(name, '{"status":"SUCCESS","id":"a","data":12345678901234567890}');
    expect(await client.getDataText(name)).toContain("12345678901234567890");
    const parseJson = (text: string) => JSON.parse(text.replace(/\d{20}/, '"$&"'));
    const exact = new Client({ url: server.url, apiKey: server.adminKey, parseJson });
    expect(await exact.getData(name)).toEqual({ a: "12345678901234567890" });
  });

  it.each(["a/b", "a b?c#d", "100%", "网络"])("can name the id %s in a path", async (id) => {
    const { name } = await client.createHandle();
    await client.sendSignal(name, { id, status: "SUCCESS" });
    expect(await client.forgetId(name, id)).toMatchObject({ forgotten: true });
  });

  it.each(["..", "."])('reaches the id "%s", which a URL would turn into another route', async (id) => {
    const { name } = await client.createHandle();
    await client.sendSignal(name, { id, log: "said" });
    expect((await client.getMachineLog(name, id)).text).toBe("said");
    expect(await client.forgetId(name, id)).toMatchObject({ name, forgotten: true });
  });

  it("refuses an empty id and the name .., which a URL would turn into another route", async () => {
    await expect(client.forgetId("a", "")).rejects.toThrow("A name or id cannot be");
    await expect(client.deleteHandle("..")).rejects.toThrow("A name or id cannot be");
  });

  it("works in the project that it is given", async () => {
    const other = new Client({ url: server.url, apiKey: server.adminKey, project: "other" });
    expect((await other.putHandle("elsewhere")).project).toBe("other");
    expect((await other.getSummary()).handles.pending).toBe(1);
    await expect(client.getHandle("elsewhere")).rejects.toMatchObject({ status: 404 });
  });

  it("does not show its key when it is logged", () => {
    expect(inspect(client, { depth: null }) + JSON.stringify(client)).not.toContain(server.adminKey);
  });

  it("is exported as waitcond/client, and is made of its own files alone", async () => {
    const script = 'import { Client } from "waitcond/client"; console.log(typeof Client)';
    expect((await run(process.execPath, ["--input-type=module", "-e", script])).stdout).toBe("function\n");
    const { build } = await import("esbuild");
    const { metafile } = await build({
      entryPoints: ["dist/client/index.js"],
      platform: "browser",
      bundle: true,
      write: false,
      metafile: true,
    });
    expect(Object.keys(metafile.inputs).filter((file) => !file.startsWith("dist/client/"))).toEqual([]);
  });
});

describe("the client's wait", () => {
  it("gives a bad end as a value", async () => {
    const handle = await client.createHandle({ timeout: 60 });
    server.clock.advance(60);
    expect((await client.wait(handle.name)).state).toBe("timed_out");
  });

  it("gives a read key the handle, with a verdict that can be worse than its state", async () => {
    const handle = await client.createHandle();
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    await server.signal(handle, { status: "FAILURE", id: "b" });
    const { key } = await client.createKey({ name: "reader", role: "read" });
    const reader = new Client({ url: server.url, apiKey: key });
    expect(await reader.wait(handle.name)).toEqual({
      ...(await reader.poll(handle.name)),
      state: "succeeded",
      verdict: "failed",
      reason: expect.stringMatching(/^A failure came after/),
      at_fault: [expect.objectContaining({ id: "b" })],
      url: expect.stringContaining(handle.name),
    });
  });

  it("goes on for one machine after the handle has succeeded without it", async () => {
    const handle = await client.createHandle();
    await server.signal(handle, { status: "SUCCESS", id: "quick" });
    const waiting = client.wait(handle.name, { id: "slow" });
    await server.untilParked(1);
    await server.signal(handle, { status: "FAILURE", id: "slow" });
    expect((await waiting).signal).toMatchObject({ id: "slow", status: "FAILURE" });
  });

  it("throws when the handle has succeeded and does not expect the id", async () => {
    const handle = await client.createHandle({ expect: ["a"] });
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    await expect(client.wait(handle.name, { id: "b" })).rejects.toBeInstanceOf(UnexpectedIdError);
  });

  it("gives the result of an id that comes to be expected during the wait", async () => {
    const handle = await client.createHandle({ expect: ["a"] });
    const waiting = client.wait(handle.name, { id: "b" });
    await server.untilParked(1);
    await client.patchHandle(handle.name, { expect: ["a", "b"] });
    await server.signal(handle, { status: "SUCCESS", id: "b" });
    expect((await waiting).signal).toMatchObject({ id: "b", status: "SUCCESS" });
  });

  it("ends with the reason of an abort", async () => {
    const { name } = await client.createHandle();
    const stop = new AbortController();
    const waiting = client.wait(name, { signal: stop.signal });
    stop.abort(new Error("enough"));
    await expect(waiting).rejects.toThrow("enough");
  });
});
