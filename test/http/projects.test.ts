// What looks over whole projects: the feed of their lists, the order of settling, and the list of projects.
import { apiAt, ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { startServer, useServer, type Server } from "../support/server.js";

async function addKey(server: Server, project: string, more: object = {}) {
  const { key } = await server.ok("POST", "/v1/keys", { name: `of-${project}`, role: "write", project, ...more });
  return apiAt(server.url, key);
}

/** Gives a function that says whether the lists have changed since it was last called. */
async function watch({ ok }: Pick<Server, "ok">, query = "") {
  let { next } = await ok("GET", `/v1/changes?${query}`);
  return async () => {
    const answer = await ok("GET", `/v1/changes?cursor=${next}&timeout=0&${query}`);
    next = answer.next;
    return answer.changed;
  };
}

const listNames = ({ items }) => items.map(({ name }) => name);

describe("the changes of a project", () => {
  const server = useServer();

  it("are answered at once without a cursor that fits, with the counts", async () => {
    const tenant = await addKey(server, "counted");
    await tenant.create();
    await server.ok("PUT", "/v1/handles/a?project=twin");
    const { next: ofTwin } = await (await addKey(server, "twin")).ok("GET", "/v1/changes");
    for (const cursor of ["", "nonsense", "%00", "x".repeat(200), ofTwin])
      expect(await tenant.ok("GET", `/v1/changes?timeout=600&cursor=${cursor}`)).toMatchObject({
        changed: true,
        handles: { pending: 1, succeeded: 0 },
      });
  });

  it("include each step of a handle's life, once", async () => {
    const hasChanged = await watch(server);
    let handle;
    const steps = {
      create: async () => (handle = await server.create({ name: "life", count: 2, timeout: 600 })),
      patch: () => server.ok("PATCH", "/v1/handles/life", { labels: { a: "b" } }),
      signal: () => server.signal(handle),
      progress: () => server.signal(handle, { status: "PROGRESS", id: "b", reason: "apt" }),
      refusal: () => server.signal(handle, "{"),
      extend: () => server.ok("POST", "/v1/handles/life/extend", { by: 1 }),
      timeout: () => server.clock.advance(601),
      reopen: () => server.ok("POST", "/v1/handles/life/start"),
      reset: () => server.ok("POST", "/v1/handles/life/reset", { keep_token: true }),
      delete: () => server.ok("DELETE", "/v1/handles/life"),
      "refusal after that": () => server.signal(handle),
    };
    for (const [step, take] of Object.entries(steps)) {
      await take();
      expect([step, await hasChanged(), await hasChanged()]).toEqual([step, true, false]);
    }
  });

  it("include a replacement that forgets nothing, as does the handle's own feed", async () => {
    const handle = await server.create({ expect: ["a"], timeout: 600 });
    const rename = (a: string) => server.ok("PUT", `/v1/handles/${handle.name}/instances`, { machines: { a } });
    await server.ok("PUT", `/v1/handles/${handle.name}/tokens/a`);
    await rename("a1");
    server.clock.advance(601);
    const { handle: before, cursor } = await server.read(handle, "/fleet");
    const hasChanged = await watch(server);
    expect([before.state, (await rename("a2")).state]).toEqual(["timed_out", "pending"]);
    expect([await hasChanged(), (await server.read(handle, `/feed?cursor=${cursor}`)).events]).toMatchObject([
      true,
      [{ type: "started", reopened: true }],
    ]);
    server.clock.advance(1);
    const { deadline } = await server.read(handle);
    expect((await rename("a3")).deadline).not.toBe(deadline);
    expect(await hasChanged()).toBe(true);
  });

  it("leave out beats and output, but not a machine that is lost or back", async () => {
    const handle = await server.create();
    const hasChanged = await watch(server);
    for (const offset of [0, 3]) expect((await server.beat(handle, `id=a&offset=${offset}`, "ok\n")).status).toBe(200);
    expect(await hasChanged()).toBe(false);
    await eventually(() => (server.clock.advance(20), hasChanged()));
    expect((await server.read(handle, "/machines")).items).toMatchObject([{ state: "lost" }]);
    expect((await server.ok("GET", "/v1/handles")).items[0]).toMatchObject({ name: handle.name, lost: 1 });
    await server.beat(handle, "id=a&offset=6");
    expect(await hasChanged()).toBe(true);
  });

  it("tell a key only of what it may see", async () => {
    const [tenant, engine] = [await addKey(server, "heat.a"), await addKey(server, "heat", { subprojects: true })];
    const watches = {
      tenant: await watch(tenant, "all_projects=true"),
      engine: await watch(engine),
      engineOfAll: await watch(engine, "all_projects=true"),
      admin: await watch(server),
      adminOfAll: await watch(server, "all_projects=true"),
    };
    async function listTold(change: Promise<unknown>) {
      await change;
      const told = [];
      for (const [who, hasChanged] of Object.entries(watches)) if (await hasChanged()) told.push(who);
      return told;
    }
    const put = (project: string) => server.ok("PUT", `/v1/handles/a?project=${project}`);
    expect(await listTold(put("heat.a"))).toEqual(["tenant", "engineOfAll", "adminOfAll"]);
    expect(await listTold(put("heat.a.b"))).toEqual(["engineOfAll", "adminOfAll"]);
    expect(await listTold(put("heat-a"))).toEqual(["adminOfAll"]);
    expect(await listTold(ask(`${server.url}/signal/nothing`, { method: "POST" }))).toEqual(["admin", "adminOfAll"]);
    expect((await engine.ok("GET", "/v1/changes?all_projects=true")).handles.pending).toBe(2);
  });

  it("end a held request, which another project's do not", async () => {
    const tenant = await addKey(server, "held");
    const { next } = await tenant.ok("GET", "/v1/changes");
    const brief = tenant.ok("GET", `/v1/changes?cursor=${next}&timeout=1`);
    const long = tenant.ok("GET", `/v1/changes?cursor=${next}&timeout=600`);
    await server.untilParked(2);
    await server.create();
    expect(await brief).toMatchObject({ changed: false, next });
    await tenant.create();
    expect(await long).toMatchObject({ changed: true, handles: { pending: 1 } });
    await server.untilParked(0);
  });
});

it("holds requests for changes within the waiters' limit, answers them on stopping, and goes on after a restart", async () => {
  const server = await startServer({ WAITCOND_MAX_WAITERS: "1" });
  const handle = await server.create({ count: 2 });
  const { next } = await server.ok("GET", "/v1/changes");
  const poll = (seconds: number) => server.api("GET", `/v1/changes?cursor=${next}&timeout=${seconds}`);
  const held = poll(600);
  await server.untilParked(1);
  expect((await poll(600)).body.code).toBe("too_many_waiters");
  await server.stop();
  expect((await held).body).toMatchObject({ changed: false, next });
  await server.launch();
  expect((await poll(0)).body.changed).toBe(false);
  await server.signal(handle);
  await server.stop();
  await server.launch();
  expect((await poll(600)).body.changed).toBe(true);
});

describe("sort=settled", () => {
  const server = useServer();
  const list = (query = "") => server.ok("GET", `/v1/handles?sort=settled&${query}`);

  beforeAll(async () => {
    const handles = {};
    for (const name of ["a", "b", "c", "d", "pending"]) handles[name] = await server.create({ name });
    for (const settle of [
      () => server.ok("POST", "/v1/handles/b/cancel"),
      () => server.signal(handles["d"]),
      () => server.signal(handles["a"], { status: "FAILURE" }),
      () => server.signal(handles["c"]),
    ]) {
      server.clock.advance(1);
      await settle();
    }
  });

  it("lists the last to settle first, across states and pages", async () => {
    const first = await list("limit=3");
    expect(listNames(first)).toEqual(["c", "a", "d"]);
    expect(await list(`limit=3&cursor=${first.next}`)).toMatchObject({ items: [{ name: "b" }], next: null });
    expect(listNames(await list("state=succeeded,cancelled&all_projects=true"))).toEqual(["c", "d", "b"]);
  });

  it("counts a handle anew that was reopened", async () => {
    await server.ok("POST", "/v1/handles/b/start");
    expect(listNames(await list())).toEqual(["c", "a", "d"]);
    server.clock.advance(1);
    await server.ok("POST", "/v1/handles/b/cancel");
    expect(listNames(await list("all_projects=true"))).toEqual(["b", "c", "a", "d"]);
  });

  it("refuses to list pending handles", async () => {
    const { body } = await server.api("GET", "/v1/handles?sort=settled&state=pending");
    expect(body).toMatchObject({ status: 400, detail: "sort=settled lists no pending handles." });
  });
});

describe("the list of projects", () => {
  const server = useServer();
  let engine, tenant;

  beforeAll(async () => {
    for (const project of ["heat.b", "heat-x", "emptied"]) await server.ok("PUT", `/v1/handles/a?project=${project}`);
    await server.ok("POST", "/v1/handles/a/cancel?project=emptied");
    await server.ok("DELETE", "/v1/handles/a?project=emptied");
    await server.ok("PUT", "/v1/webhooks/a?project=hooked", { url: server.url });
    await ask(`${server.url}/signal/nothing`, { method: "POST" });
    [engine, tenant] = [await addKey(server, "heat", { subprojects: true }), await addKey(server, "heat.a")];
  });

  it("has those with handles, keys or webhooks, and the key's own, on pages of any size", async () => {
    for (const limit of [1, 2, 100]) {
      const names = [];
      for (let cursor = ""; cursor !== null;) {
        const page = await server.ok("GET", `/v1/projects?limit=${limit}&cursor=${cursor}`);
        names.push(...listNames(page));
        cursor = page.next;
      }
      expect(names).toEqual(["default", "heat", "heat-x", "heat.a", "heat.b", "hooked"]);
    }
  });

  it("has only those that the key reaches, with their counts", async () => {
    expect(listNames(await tenant.ok("GET", "/v1/projects"))).toEqual(["heat.a"]);
    expect((await engine.ok("GET", "/v1/projects")).items).toMatchObject([
      { name: "heat", handles: { pending: 0 } },
      { name: "heat.a" },
      { name: "heat.b", handles: { pending: 1, failed: 0 } },
    ]);
  });

  it("is narrowed by project to that one and those below it", async () => {
    const list = async (project: string) => listNames(await server.ok("GET", `/v1/projects?project=${project}`));
    expect(await list("heat")).toEqual(["heat", "heat.a", "heat.b"]);
    expect([await list("default"), await list("defualt"), await list("def")]).toEqual([["default"], [], []]);
  });
});
