// Changes that a caller could otherwise make only by reading first, and so would race.
import { useServer } from "../support/server.js";

const server = useServer();

const patch = async ({ name }, body: object, query = "") =>
  (await server.api("PATCH", `/v1/handles/${name}?${query}`, body)).body;

describe("create=true", () => {
  it("makes the handle once, and keeps what each of several callers gives", async () => {
    const handle = { name: "shared" };
    expect(await patch(handle, { count: 3 })).toMatchObject({ code: "handle_not_found" });
    const given = [{ count: 3 }, { timeout: 77 }, { strict: true }];
    await Promise.all(given.map((settings) => patch(handle, settings, "create=true")));
    expect(await patch(handle, {}, "create=true")).toMatchObject({
      changed: false,
      count: 3,
      timeout: 77,
      strict: true,
    });
  });
});

describe.each(["PUT", "PATCH"])("%s", (method) => {
  const send = async ({ name }, query: string, body: object) =>
    (await server.api(method, `/v1/handles/${name}?${query}`, body)).body;

  it("with refuse_settled changes nothing once the deadline has come", async () => {
    const handle = await server.create({ timeout: 60 });
    expect(await send(handle, "refuse_settled=true", { timeout: 60, count: 2 })).toMatchObject({ count: 2 });
    server.clock.advance(60);
    expect(await send(handle, "refuse_settled=true", { count: 3 })).toMatchObject({
      status: 409,
      code: "handle_settled",
    });
    expect(await server.read(handle)).toMatchObject({ state: "timed_out", count: 2 });
  });

  it("with reset never judges the old round's signals by the new settings", async () => {
    const handle = await server.create({ expect: ["a", "b"] });
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    const settings = { expect: ["a"], start: "manual", labels: { round: "2" } };
    expect(await send(handle, "reset=true", settings)).toMatchObject({
      ...settings,
      changed: true,
      state: "pending",
      generation: 2,
      received: 0,
      missing: ["a"],
      started_at: null,
    });
    const { items } = await server.read(handle, "/events");
    expect(items.map(({ type }) => type)).toEqual(["created", "signal", "updated", "reset"]);
    expect((await server.ok("GET", "/v1/handles?label=round=2")).items[0].name).toBe(handle.name);
    expect((await server.signal(handle, { status: "SUCCESS", id: "a" })).body.code).toBe("token_revoked");
  });
});

describe("labels", () => {
  it("are all kept when they are added at once", async () => {
    const handle = await server.create({ labels: { old: "1", gone: "1" } });
    const keys = ["a", "b", "c", "__proto__"];
    await Promise.all([
      ...keys.map((key) => patch(handle, { add_labels: { [key]: "x" } })),
      patch(handle, { remove_labels: ["gone", "absent"] }),
    ]);
    expect(Object.keys((await server.read(handle)).labels).sort()).toEqual([...keys, "old"].sort());
    expect((await server.ok("GET", "/v1/handles?label=b=x&label=old=1")).items).toHaveLength(1);
  });

  it("are replaced as a whole by the setting", async () => {
    expect((await patch(await server.create({ labels: { a: "1" } }), { labels: { b: "2" } })).labels).toEqual({
      b: "2",
    });
  });

  it("stay within 32", async () => {
    const handle = await server.create({ labels: { ...Array(32).fill("x") } });
    expect((await patch(handle, { add_labels: { a: "1" } })).detail).toContain("would have 33 labels");
    expect((await patch(handle, { add_labels: { a: "1" }, remove_labels: ["0"] })).labels.a).toBe("1");
  });
});
