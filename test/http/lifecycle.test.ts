import { useServer } from "../support/server.js";

const server = useServer();

const post = ({ name }, action: string, body?: object) => server.ok("POST", `/v1/handles/${name}/${action}`, body);
const patch = ({ name }, settings: object) => server.ok("PATCH", `/v1/handles/${name}`, settings);
const forget = ({ name }, id: string) => server.ok("DELETE", `/v1/handles/${name}/signals/${encodeURIComponent(id)}`);
const types = async (handle) => (await server.read(handle, "/events")).items.map(({ type }) => type);

it("counts signals before a manual start, and judges them at the start", async () => {
  const handle = await server.create({ start: "manual" });
  expect(handle).toMatchObject({ started_at: null, deadline: null });
  expect((await server.signal(handle)).body).toMatchObject({ counted: true, state: "pending", received: 1 });
  expect(await post(handle, "start")).toMatchObject({ state: "succeeded", reason: "1 of 1 received" });
  expect(await types(handle)).toEqual(["created", "signal", "started", "settled"]);
});

it("leaves a running or succeeded handle alone at a start", async () => {
  const handle = await server.create();
  expect((await post(handle, "start")).deadline).toBe(handle.deadline);
  await server.signal(handle);
  expect((await post(handle, "start")).state).toBe("succeeded");
  expect(await types(handle)).toEqual(["created", "signal", "settled"]);
});

it("stores a late signal, keeps the verdict, and counts it once reopened", async () => {
  const handle = await server.create({ timeout: 60 });
  const waiting = server.read(handle, "/wait");
  await server.untilParked(1);
  server.clock.advance(60);
  expect(await waiting).toMatchObject({ state: "timed_out", settled_at: handle.deadline });
  expect((await server.signal(handle, { id: "slow", data: 7 })).body).toMatchObject({
    counted: false,
    outcome: "late",
    state: "timed_out",
  });
  expect(await server.read(handle)).toMatchObject({
    received: 1,
    late: 1,
    reason: expect.stringMatching(/^0 of 1 received; 1 signal came late/),
  });
  expect(await server.read(handle, "/data")).toEqual({ slow: 7 });
  expect(await post(handle, "start")).toMatchObject({ state: "succeeded", late: 0 });
});

describe("a failure after the handle has succeeded", () => {
  const fail = (handle, id: string) => server.signal(handle, { id, status: "FAILURE", reason: `no disk on ${id}` });
  const forget = ({ name }, id: string) => server.ok("DELETE", `/v1/handles/${name}/signals/${id}`);

  it("is named in the reason, and leaves the verdict alone", async () => {
    const handle = await server.create();
    await server.signal(handle, { id: "a", status: "SUCCESS" });
    await fail(handle, "a");
    const reason = expect.stringMatching(/^1 of 1 received; afterwards a failed: no disk on a; 1 signal came late/);
    for (const below of ["", "/wait", "/result"])
      expect(await server.read(handle, below)).toMatchObject({ state: "succeeded", received: 0, failures: 1, reason });
    expect((await server.ok("GET", `/v1/handles?prefix=${handle.name}`)).items).toMatchObject([{ reason }]);
    await forget(handle, "a");
    expect(await server.read(handle)).toMatchObject({ state: "pending", reason: "0 of 1 received" });
  });

  it("is told apart from one that was tolerated, until it is forgotten", async () => {
    const handle = await server.create({ max_failures: 1 });
    await fail(handle, "a");
    await server.signal(handle, { id: "b", status: "SUCCESS" });
    await fail(handle, "c");
    const verdict = "1 of 1 received; a failed: no disk on a";
    expect((await server.read(handle)).reason).toContain(`${verdict}; afterwards c failed: no disk on c; 1 signal`);
    await forget(handle, "c");
    expect(await server.read(handle)).toMatchObject({ state: "succeeded", reason: verdict });
  });

  it("is counted when there are too many to name", async () => {
    const handle = await server.create();
    await server.signal(handle);
    for (const id of "abcde") await fail(handle, id);
    expect((await server.read(handle)).reason).toContain("c failed: no disk on c; more failed, 5 in all; 5 signals");
  });
});

it("runs a changed timeout from the change", async () => {
  const handle = await server.create({ timeout: 600 });
  const { deadline } = await patch(handle, { timeout: 60 });
  const updated = (await server.read(handle, "/events?after=1")).items[0];
  expect(updated).toMatchObject({ type: "updated", settings: ["timeout"] });
  expect(Date.parse(deadline) - Date.parse(updated.at)).toBe(60_000);
});

it.each([
  ["now", expect.any(String)],
  ["manual", null],
])("reopens a succeeded handle with start %s when its count grows", async (start, deadline) => {
  const handle = await server.create({ start });
  await post(handle, "start");
  await server.signal(handle);
  expect(await patch(handle, { count: 2 })).toMatchObject({
    state: "pending",
    received: 1,
    deadline,
    token: handle.token,
  });
});

it("lets a replaced machine signal anew once its id is forgotten", async () => {
  const handle = await server.create();
  await server.signal(handle, { id: "a/b c", status: "FAILURE" });
  expect((await server.signal(handle, { id: "a/b c" })).body).toMatchObject({
    outcome: "duplicate",
    state: "failed",
  });
  expect(await forget(handle, "a/b c")).toMatchObject({ forgotten: true, state: "failed", failures: 0 });
  expect((await forget(handle, "a/b c")).forgotten).toBe(false);
  expect((await post(handle, "start")).state).toBe("pending");
  expect((await server.signal(handle, { id: "a/b c" })).body).toMatchObject({ counted: true, state: "succeeded" });
});

it("forgets an id that drops out of expect", async () => {
  const handle = await server.create({ expect: ["a", "b"] });
  for (const id of handle.expect) await server.signal(handle, { id });
  expect(await patch(handle, { expect: ["A", "c"] })).toMatchObject({
    state: "pending",
    received: 1,
    missing: ["c"],
  });
  expect(await server.read(handle, "/data")).toEqual({ A: null });
});

it("cancels a pending handle with a reason, and no settled one", async () => {
  const handle = await server.create();
  expect(await post(handle, "cancel", { reason: "wrong\nimage" })).toMatchObject({
    state: "cancelled",
    reason: "Cancelled: wrong image",
  });
  const done = await server.create();
  await server.signal(done);
  expect((await post(done, "cancel")).state).toBe("succeeded");
});

it("resets to a new generation with a new token, and can be retried", async () => {
  const handle = await server.create();
  await server.signal(handle);
  const next = await post(handle, "reset", { generation: 1 });
  expect(next).toMatchObject({ generation: 2, state: "pending", received: 0, endpoint: handle.endpoint });
  expect(await post(handle, "reset", { generation: 1 })).toEqual({ ...next, changed: false });
  expect(await server.signal(handle)).toMatchObject({ status: 401, body: { code: "token_revoked" } });
  expect((await server.signal(next)).body).toMatchObject({ counted: true, id: "1" });
  expect(await post(handle, "reset", { keep_token: "true" })).toMatchObject({ generation: 3, token: next.token });
});

it("records an operator's signal under the key's name", async () => {
  const handle = await server.create();
  expect(await post(handle, "signals", { id: "db", reason: "checked by hand" })).toMatchObject({
    counted: true,
    state: "succeeded",
  });
  expect((await server.read(handle, "/signals")).items).toMatchObject([{ id: "db", source: "key:admin" }]);
  expect((await server.api("POST", `/v1/handles/${handle.name}/signals`, { status: "maybe" })).body.code).toBe(
    "invalid_status",
  );
});

it("pages through the timeline in both directions", async () => {
  const handle = await server.create({ count: 9 });
  for (const id of "abcd") await server.signal(handle, { id });
  const seqs = async (query: string) => {
    const first = await server.read(handle, `/events?limit=3&${query}`);
    const second = await server.read(handle, `/events?limit=3&${query}&cursor=${first.next}`);
    return [first, second].map(({ items }) => items.map(({ seq }) => seq).join(""));
  };
  expect(await seqs("after=1")).toEqual(["234", "5"]);
  expect(await seqs("order=desc")).toEqual(["543", "21"]);
});
