import { useServer } from "../support/server.js";

const server = useServer();
beforeAll(() => server.clock.freeze());

const post = ({ name }, action: string, body?: object) => server.api("POST", `/v1/handles/${name}/${action}`, body);
const extend = async (handle, by: unknown) => (await post(handle, "extend", { by })).body;
const secondsLeft = ({ deadline }) => (Date.parse(deadline) - server.clock.now()) / 1000;

describe("extend", () => {
  it("moves the deadline by the time given, each time, and changes no setting", async () => {
    const handle = await server.create({ timeout: 60 });
    server.clock.advance(30);
    expect(secondsLeft(await extend(handle, 5))).toBe(35);
    const extended = await extend(handle, "1m");
    expect(secondsLeft(extended)).toBe(95);
    expect(extended).toMatchObject({ timeout: 60, started_at: handle.started_at });
    const { items } = await server.read(handle, "/events");
    expect(items.at(-1)).toMatchObject({ type: "extended", by: 60, deadline: extended.deadline });
    expect(await server.ok("PUT", `/v1/handles/${handle.name}`, { timeout: 60 })).toMatchObject({
      changed: false,
      deadline: extended.deadline,
    });
    server.clock.advance(94.999);
    expect((await server.signal(handle)).body).toMatchObject({ counted: true, state: "succeeded" });
  });

  it.each(["start", "reset"])("lasts for this round, and not past a %s", async (action) => {
    const handle = await server.create({ timeout: 60 });
    const { deadline } = await extend(handle, 60);
    server.clock.advance(120);
    const ended = await server.read(handle);
    expect(ended).toMatchObject({ state: "timed_out", settled_at: deadline });
    expect(ended.reason).not.toContain("idle");
    expect(secondsLeft((await post(handle, action)).body)).toBe(60);
  });

  it("moves a deadline that the idle timeout sets, which a signal does not take back", async () => {
    const handle = await server.create({ count: 3, timeout: "10m", idle_timeout: "2m" });
    server.clock.advance(10);
    await server.signal(handle);
    expect(secondsLeft(await extend(handle, "1h"))).toBe(3720);
    server.clock.advance(20);
    await server.signal(handle);
    expect(secondsLeft(await server.read(handle))).toBe(3700);
    server.clock.advance(3700);
    expect(await server.read(handle)).toMatchObject({
      state: "timed_out",
      timeout: 600,
      idle_timeout: 120,
      reason: expect.stringContaining("the idle timeout"),
    });
  });

  it("names the timeout when that was the earlier of the two", async () => {
    const handle = await server.create({ count: 2, timeout: 60, idle_timeout: 90 });
    await server.signal(handle);
    expect(secondsLeft(await extend(handle, 300))).toBe(360);
    server.clock.advance(360);
    expect(await server.read(handle)).toMatchObject({
      state: "timed_out",
      reason: expect.not.stringContaining("idle"),
    });
  });

  it("leaves an idle timeout that has not begun as it is", async () => {
    const handle = await server.create({ count: 2, timeout: "10m", idle_timeout: 30 });
    await extend(handle, "1h");
    await server.signal(handle);
    expect(secondsLeft(await server.read(handle))).toBe(30);
  });

  it("refuses a held clock, and a handle whose deadline has come", async () => {
    expect(await extend(await server.create({ start: "manual" }), 60)).toMatchObject({
      status: 409,
      code: "not_started",
    });
    const handle = await server.create({ timeout: 60 });
    server.clock.advance(60);
    expect(await extend(handle, 60)).toMatchObject({
      status: 409,
      code: "handle_settled",
      detail: expect.stringContaining("timed out"),
    });
    expect(await server.read(handle)).toMatchObject({ state: "timed_out", deadline: handle.deadline });
  });

  it.each([undefined, 0, -5, "soon", "8d"])("refuses %j as the time", async (by) => {
    expect((await extend(await server.create(), by)).detail).toMatch(/^by must be 1 second to 7 days/);
  });

  it("keeps the deadline within a year", async () => {
    const handle = await server.create();
    for (let week = 0; week < 52; week++) await extend(handle, "7d");
    expect((await extend(handle, "7d")).detail).toContain("365 days");
  });
});
