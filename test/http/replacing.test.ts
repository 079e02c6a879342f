// A success must not outlive the machine that sent it.
import { useServer } from "../support/server.js";

const server = useServer();
const path = ({ name }, below = "") => `/v1/handles/${name}${below}`;
const post = (handle, below: string, body = {}) => server.ok("POST", path(handle, below), body);
const replace = (handle, id: string, body: object) => server.ok("PUT", path(handle, `/machines/${id}`), body);
const resize = (handle, count: number, query = "") => server.ok("PATCH", path(handle, query), { count });
const forget = (handle, id: string) => server.ok("DELETE", path(handle, `/signals/${id}`));
const send = async (to, id?: string, more = {}) => (await server.signal(to, { status: "SUCCESS", id, ...more })).body;

async function fleet(...ids: string[]) {
  const handle = await server.create({ count: ids.length });
  for (const id of ids) await send(handle, id, { data: id });
  return handle;
}

describe("a revision", () => {
  it("changes nothing when repeated, and a new one forgets the result and revokes the token", async () => {
    const handle = await server.create();
    const old = await replace(handle, "web", { revision: 1 });
    await send(old);
    expect(await replace(handle, "web", { revision: "1" })).toEqual({ ...old, replaced: false });
    expect((await server.read(handle)).state).toBe("succeeded");

    const next = await replace(handle, "web", { revision: "2" });
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0 });
    expect((await send(old)).code).toBe("token_revoked");
    expect((await server.ok("PUT", path(handle, "/tokens/web"))).token).toBe(next.token);
    expect(await send(next)).toMatchObject({ id: "web", state: "succeeded" });
    expect((await replace(handle, "web", { revision: "1" })).token).not.toBe(old.token);
  });

  it("forgets a result that came with the handle's own token, unless told to keep it", async () => {
    const handle = await fleet("a", "b");
    await replace(handle, "a", { revision: "x", keep_result: true });
    await replace(handle, "b", { revision: "x" });
    expect(await server.read(handle, "/data")).toEqual({ a: "a" });
  });

  it("leaves a running machine its token", async () => {
    const handle = await server.create();
    const { token } = await server.ok("PUT", path(handle, "/tokens/web"));
    expect((await replace(handle, "web", { revision: "1", keep_result: true })).token).toBe(token);
  });

  it("keeps the token if asked to", async () => {
    const handle = await server.create();
    const old = await replace(handle, "web", { revision: "1" });
    await send(old, undefined, { status: "FAILURE" });
    expect(await replace(handle, "web", { revision: "2", keep_token: true })).toMatchObject({ token: old.token });
    expect((await replace(handle, "web", { revision: "2" })).replaced).toBe(false);
    expect((await server.read(handle)).failures).toBe(0);
  });

  it("takes back an earlier token of that id for a rollback, and no other", async () => {
    const handle = await server.create();
    const old = await replace(handle, "web", { revision: "1" });
    await server.ok("POST", "/v1/signing-keys");
    const next = await replace(handle, "web", { revision: "2" });
    for (const token of [handle.token, (await server.create()).token, "nonsense"])
      expect((await server.api("PUT", path(handle, "/machines/web"), { revision: "1", token })).status).toBe(400);
    expect((await replace(handle, "web", { revision: "1", token: old.token })).token).toBe(old.token);
    expect((await send(next)).code).toBe("token_revoked");
    expect((await send(old)).counted).toBe(true);
  });

  it("resets a group once", async () => {
    const handle = await fleet("a");
    const next = await post(handle, "/reset", { revision: "1" });
    await send(next);
    expect(await post(handle, "/reset", { revision: "1" })).toMatchObject({ token: next.token, state: "succeeded" });
    expect(await post(handle, "/reset", { revision: "2" })).toMatchObject({ generation: 3, received: 0 });
  });
});

describe("a handle that shrinks and grows again", () => {
  async function regrown() {
    const handle = await fleet("a", "b", "c", "d");
    expect(await resize(handle, 2)).toMatchObject({ state: "succeeded", received: 4, stale: 0 });
    expect(await resize(handle, 4)).toMatchObject({ state: "pending", received: 2, stale: 2 });
    return handle;
  }

  it.each([
    ["new ids", ["e", "f"]],
    ["no ids", [undefined, undefined]],
    ["the ids of those that left", ["c", "d"]],
  ])("waits for two members with %s", async (_, [first, second]) => {
    const handle = await regrown();
    expect((await server.read(handle)).reason).toMatch(/^2 of 4 received; 2 earlier successes no longer count/);
    expect(await send(handle, first)).toMatchObject({ outcome: "counted", received: 3, state: "pending" });
    if (first !== undefined) expect(await send(handle, first)).toMatchObject({ outcome: "duplicate", received: 3 });
    expect(await send(handle, second)).toMatchObject({ received: 4, state: "succeeded" });
    expect(await send(handle, "a")).toMatchObject({ outcome: "duplicate", received: 4 });
  });

  it("marks the machines whose successes may be stale, while the handle is short", async () => {
    const handle = await regrown();
    async function listStaleIds(below: string) {
      const { items } = await server.read(handle, below);
      return items.filter(({ stale }) => stale).map(({ id }) => id);
    }
    await send(handle, "c");
    for (const below of ["/machines", "/fleet/machines"]) expect(await listStaleIds(below)).toEqual(["a", "b", "d"]);
    await send(handle, "e");
    expect(await listStaleIds("/machines")).toEqual([]);
  });

  it("counts new members that signal before the count is raised, but no retry", async () => {
    const handle = await fleet("a", "b", "c", "d");
    await resize(handle, 1);
    await send(handle, "a", { data: "a" });
    await send(handle, "c", { data: "new" });
    await send(handle, "e");
    expect(await resize(handle, 4)).toMatchObject({ received: 3, state: "pending" });
  });

  it("remembers its lowest count over several changes", async () => {
    const handle = await fleet("a", "b", "c", "d");
    for (const count of [3, 1, 2]) await resize(handle, count);
    await send(handle, "e");
    await resize(handle, 1);
    expect(await resize(handle, 3)).toMatchObject({ received: 1, stale: 4 });
  });

  it("has nothing stale once the ids that left are forgotten", async () => {
    const handle = await fleet("a", "b", "c", "d");
    await resize(handle, 2);
    for (const id of ["c", "d"]) expect((await forget(handle, id)).state).toBe("succeeded");
    expect(await resize(handle, 4)).toMatchObject({ received: 2, stale: 0 });
  });

  it.each([
    ["forgotten", (handle) => forget(handle, "a")],
    ["replaced", (handle) => replace(handle, "a", { revision: "2" })],
    ["failed", (handle) => send(handle, "a", { status: "FAILURE" })],
  ])("lets no stale success stand in for a member that is %s", async (_, change) => {
    const handle = await regrown();
    await change(handle);
    expect((await server.read(handle)).received).toBe(1);
  });

  it("lets no machine that left stand in for one that is replaced before it grows", async () => {
    const handle = await fleet("a", "b", "c", "d");
    await resize(handle, 2);
    await replace(handle, "a", { revision: "2" });
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 1 });
  });

  it("does not take a list of ids for their successes", async () => {
    const handle = await fleet("a", "b", "c", "d");
    await resize(handle, 2);
    expect((await server.ok("PATCH", path(handle), { count: 4, expect: ["a", "b", "c", "d"] })).received).toBe(2);
  });

  it("keeps every success for a quorum, and for ids that are expected", async () => {
    const quorum = await fleet("a", "b");
    await resize(quorum, 1, "?keep_successes=true");
    expect((await resize(quorum, 2)).state).toBe("succeeded");
    const named = await fleet("a", "b");
    await server.ok("PATCH", path(named), { expect: ["a", "b"] });
    await resize(named, 1);
    expect((await resize(named, 2)).state).toBe("succeeded");
  });
});

describe("a checkpoint", () => {
  it("retires the earlier results, and spares those of the new machines", async () => {
    const handle = await fleet("a", "b", "c");
    const { checkpoint_at } = await post(handle, "/checkpoint");
    await send(handle, "a", { data: "new" });
    const { items } = await server.read(handle, "/signals");
    expect(items.filter(({ at }) => at > checkpoint_at).map(({ id }) => id)).toEqual(["a"]);
    for (let round = 0; round < 2; round++) {
      const after = await post(handle, "/retire", { ids: ["a", "b"], keep: 1 });
      expect(after).toMatchObject({ state: "pending", received: 2, stale: 0, late: 0 });
    }
    expect(await server.read(handle, "/data")).toEqual({ a: "new", c: "c" });
  });

  it("makes successes stale when nobody knows whose they were", async () => {
    const handle = await fleet("1", "2");
    await post(handle, "/checkpoint");
    expect(await post(handle, "/retire", { keep: 1 })).toMatchObject({ state: "pending", received: 1, stale: 1 });
    await post(handle, "/checkpoint");
    expect(await send(handle)).toMatchObject({ received: 2, state: "succeeded" });
  });

  it("lets a new machine succeed under a failed id only while it is open", async () => {
    const handle = await server.create({ count: 2, max_failures: 5 });
    for (const id of ["a", "b"]) await send(handle, id, { status: "FAILURE" });
    await post(handle, "/checkpoint");
    await post(handle, "/retire", { more: true });
    expect((await send(handle, "a")).outcome).toBe("counted");
    await post(handle, "/retire");
    expect((await send(handle, "b")).outcome).toBe("duplicate");
  });

  it("keeps a new machine's failure, and its beats", async () => {
    const handle = await fleet("a", "b");
    await post(handle, "/checkpoint");
    await send(handle, "a", { status: "FAILURE" });
    expect((await server.beat(handle, "id=b&stream=new")).body.every).toBeGreaterThan(0);
    expect(await post(handle, "/retire", { ids: ["a", "b"] })).toMatchObject({ failures: 1, received: 0 });
    expect((await server.beat(handle, "id=b&stream=new")).body.every).toBeGreaterThan(0);
  });

  it("stays where it is when the count is lowered or ids are listed", async () => {
    const handle = await fleet("a", "b", "c", "d");
    await post(handle, "/checkpoint");
    await send(handle, "a", { status: "FAILURE" });
    await resize(handle, 2);
    await server.ok("PATCH", path(handle), { expect: ["a", "b", "c"] });
    expect(await post(handle, "/retire", { ids: ["a", "b"] })).toMatchObject({ failures: 1, received: 1 });
  });

  it("lets no stale success fill the place of a retired one", async () => {
    const handle = await fleet("a", "b", "c", "d");
    for (const count of [2, 3]) await resize(handle, count);
    await send(handle, "e");
    await post(handle, "/checkpoint");
    expect(await post(handle, "/retire", { ids: ["a"] })).toMatchObject({ state: "pending", received: 2 });
  });

  it("judges the handle once, when all the ids are gone", async () => {
    const handle = await fleet("a", "b");
    await send(handle, "b", { status: "FAILURE" });
    await send(handle, "c");
    await post(handle, "/checkpoint");
    const after = await post(handle, "/retire", { ids: ["a", "b", "c"] });
    expect(after).toMatchObject({ state: "pending", received: 0, failures: 0, late: 0 });
  });

  it("gives a success that may be stale to no waiter for that id, and to no reader", async () => {
    const leader = await fleet("a", "b");
    const worker = await server.create({ reads: [leader.name] });
    const ask = async () => [
      (await post(leader, "/wait", { id: "a" })).verdict,
      (await server.readData(worker, `${leader.name}?id=a&timeout=0`)).status,
    ];
    await post(leader, "/checkpoint");
    await post(leader, "/retire", { keep: 1 });
    expect(await ask()).toEqual(["pending", 503]);
    await send(leader, "a", { data: "new" });
    expect(await ask()).toEqual(["succeeded", 200]);
  });

  it("hides no later failure from a wait that is between two requests", async () => {
    const handle = await server.create();
    const { cursor } = await post(handle, "/wait");
    await send(handle, "a");
    await post(handle, "/checkpoint");
    await post(handle, "/retire");
    await send(handle, "b", { status: "FAILURE" });
    expect((await post(handle, "/wait", { cursor })).verdict).toBe("failed");
  });

  it("is needed before anything can be retired", async () => {
    expect((await server.api("POST", path(await fleet("a"), "/retire"), { keep: 0 })).status).toBe(400);
  });
});

it("revokes every token and keeps the results", async () => {
  const handle = await fleet("a");
  const bound = await replace(handle, "a", { revision: "1", keep_result: true });
  const next = await post(handle, "/revoke");
  for (const old of [handle, bound]) expect((await send(old)).code).toBe("token_revoked");
  expect(next).toMatchObject({ state: "succeeded", received: 1, generation: 1 });
  expect((await send(next, "c")).outcome).toBe("late");
  const renewed = await replace(handle, "a", { revision: "1" });
  expect([renewed.replaced, (await send(renewed)).outcome]).toEqual([false, "duplicate"]);
});
