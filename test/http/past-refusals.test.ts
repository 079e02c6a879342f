// What a machine had refused must not pass for a mistake of the machine that takes its place.
import { handlePath } from "../support/api.js";
import { useServer } from "../support/server.js";

const server = useServer();
const put = (handle, below: string, body: object) => server.ok("PUT", handlePath(handle, below), body);
const post = (handle, below: string, body = {}) => server.ok("POST", handlePath(handle, below), body);
const bind = (handle, id: string, revision = "1") => put(handle, `/machines/${id}`, { revision });
const forget = (handle, id: string) => server.ok("DELETE", handlePath(handle, `/signals/${id}`));
const tick = () => server.clock.advance(0.005);

async function sendBroken(to, body = "{status: SUCCESS}") {
  tick();
  expect((await server.signal(to, body)).status).toBe(400);
  tick();
}

async function deploy(settings = {}) {
  const handle = await server.create({ expect: ["a", "b"], start: "manual", ...settings });
  const [a, b] = [await bind(handle, "a"), await bind(handle, "b")];
  await put(handle, "/instances", { machines: { a: "a1", b: "b1" } });
  return { handle, a, b };
}

describe.each([
  ["is forgotten", (handle) => forget(handle, "A")],
  ["gets a new revision", (handle) => bind(handle, "a", "2")],
  ["gets a new name", (handle) => put(handle, "/instances", { machines: { a: "a2", b: "b1" } })],
  ["leaves expect", (handle) => server.ok("PATCH", handlePath(handle), { expect: ["b"] })],
  ["is retired", (handle) => post(handle, "/checkpoint").then(() => post(handle, "/retire", { ids: ["a"] }))],
])("once a machine %s", (_, remove) => {
  it("its refusals leave the reason, and stay in the total and the log", async () => {
    const { handle, a, b } = await deploy();
    await sendBroken(a);
    await sendBroken(a);
    await remove(handle);
    expect(await server.read(handle)).toMatchObject({ rejections: 2, reason: expect.not.stringContaining("refused") });
    expect((await server.ok("GET", `/v1/rejections?handle=${handle.name}`)).items).toMatchObject([{ times: 2 }]);
    await sendBroken(b);
    expect((await server.read(handle)).reason).toMatch(/; 1 signal refused for invalid_json .* from b:/);
  });

  it.each(["ab", "ba"])("the reason tells of another's refusal alone, in the order %s", async (order) => {
    const machines = await deploy();
    for (const id of order) await sendBroken(machines[id]);
    await remove(machines.handle);
    expect((await server.read(machines.handle)).reason).toMatch(/; 1 signal refused for invalid_json .* from b: \w/);
  });

  it("its malformed signal does not fail the wait", async () => {
    const { handle, a } = await deploy({ fail_on_malformed: true });
    await sendBroken(a);
    await remove(handle);
    expect((await post(handle, "/start")).state).toBe("pending");
  });
});

it("still fails the wait for the malformed signal of a machine that stays", async () => {
  const { handle, a, b } = await deploy({ fail_on_malformed: true });
  await sendBroken(a);
  await sendBroken(b);
  await forget(handle, "a");
  expect(await post(handle, "/start")).toMatchObject({ state: "failed", reason: expect.stringContaining("from b:") });
});

it("keeps what the new machine had refused before it was named", async () => {
  const { handle, a } = await deploy();
  await sendBroken(a);
  await put(handle, "/instances", { planned: true, machines: { a: null, b: "b1" } });
  await sendBroken(a, '{"status": "perhaps"}');
  await put(handle, "/instances", { machines: { a: "a2", b: "b1" } });
  expect((await server.read(handle)).reason).toMatch(/; 1 signal refused for invalid_status.* from a:/);
});

it("drops refusals that name no id when a whole group is replaced, but not a stranger's", async () => {
  const handle = await server.create({ start: "manual" });
  await put(handle, "/instances", { group: ["old"] });
  await server.signal({ ...handle, token: "wrong" });
  await sendBroken(handle);
  await put(handle, "/instances", { group: ["new"] });
  expect((await server.read(handle)).reason).toMatch(/; 1 signal refused for token_/);
});

describe("a departed machine's malformed signal is not followed by", () => {
  async function expectCleanStart({ handle, a }) {
    await sendBroken(a);
    await forget(handle, "a");
    expect((await post(handle, "/start")).state).toBe("pending");
  }

  it("another's refused beat", async () => {
    const machines = await deploy({ fail_on_malformed: true });
    await sendBroken(machines.a);
    expect((await server.beat(machines.b, "id=c")).body.code).toBe("unexpected_id");
    await expectCleanStart(machines);
  });

  it("another's from before fail_on_malformed was set", async () => {
    const machines = await deploy();
    await sendBroken(machines.b);
    await server.ok("PATCH", handlePath(machines.handle), { fail_on_malformed: true });
    await expectCleanStart(machines);
  });

  it("another's that failed an earlier wait", async () => {
    const { handle, a, b } = await deploy({ fail_on_malformed: true });
    await sendBroken(b);
    expect((await post(handle, "/start")).state).toBe("failed");
    await post(handle, "/start");
    for (const machine of [a, b]) await server.signal(machine, { status: "SUCCESS" });
    await expectCleanStart({ handle, a: await bind(handle, "a", "2") });
  });
});

it("fails the wait for a malformed signal that a machine which stays has sent before as well", async () => {
  const { handle, a, b } = await deploy();
  await sendBroken(b);
  await server.ok("PATCH", handlePath(handle), { fail_on_malformed: true });
  await sendBroken(a);
  await sendBroken(b);
  await forget(handle, "a");
  expect((await post(handle, "/start")).state).toBe("failed");
  const [last] = (await server.ok("GET", `/v1/rejections?handle=${handle.name}`)).items;
  expect(last).toMatchObject({ id: "b", times: 2 });
  expect(last).not.toHaveProperty("fatal_since");
});
