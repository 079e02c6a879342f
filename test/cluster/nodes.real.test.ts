import { apiAt } from "../support/api.js";
import { describeWithPostgres, freshDatabase, startPgBouncer } from "../support/postgres.js";
import { startProxy } from "../support/proxy.js";
import type { SpawnedServer } from "../support/server.js";
import { spawnNodes, waitOn } from "./support.js";

const ways = [
  { name: "directly", needs: [], connect: async (url: string) => ({ url }) },
  {
    name: "with every notification dropped",
    needs: [],
    connect: (url: string) => startProxy(url, { dropsNotifications: true }),
  },
  { name: "through PgBouncer in transaction mode", needs: ["pgbouncer"], connect: startPgBouncer },
];

for (const { name, needs, connect } of ways) {
  describeWithPostgres(...needs)(`three nodes that start together and reach PostgreSQL ${name}`, () => {
    let a: SpawnedServer, b: SpawnedServer, c: SpawnedServer, link;
    beforeAll(async () => {
      link = await connect(await freshDatabase());
      [a, b, c] = await spawnNodes(link.url, 3);
    });
    afterAll(() => Promise.all([a, b, c].map((node) => node.stop())));

    it("wake a waiter on B for a handle made on A and signalled on C", async () => {
      const handle = await a.create();
      const waiting = waitOn(b, handle);
      await b.untilParked(1);
      expect((await c.signal(handle)).body).toMatchObject({ counted: true, state: "succeeded" });
      expect(await waiting).toMatchObject({ state: "succeeded", received: 1 });
      if (link.droppedNotifications) expect(link.droppedNotifications()).toBeGreaterThan(0);
      if (link.log) expect(link.log()).not.toContain("WARNING");
    });

    it("wake a waiter for one id, and one whose handle is deleted", async () => {
      const handle = await a.create({ count: 2 });
      const [forId, forAll] = [waitOn(b, handle, "&id=web"), waitOn(b, handle)];
      await b.untilParked(2);
      await c.signal(handle, { status: "SUCCESS", id: "web" });
      expect(await forId).toMatchObject({ state: "pending", signal: { status: "SUCCESS" } });
      await a.ok("DELETE", `/v1/handles/${handle.name}`);
      expect(await forAll).toMatchObject({ state: "cancelled" });
    });

    it("take each other's cursors of a project's changes, and tell of a change made on another", async () => {
      const poll = (node: SpawnedServer, query = "") => node.ok("GET", `/v1/changes?project=watched&${query}`);
      const handle = await a.ok("PUT", "/v1/handles/watched?project=watched", { count: 2 });
      const { next } = await poll(a);
      for (const node of [b, c])
        expect(await poll(node, `cursor=${next}&timeout=0`)).toMatchObject({ changed: false, next });
      const waiting = poll(b, `cursor=${next}&timeout=600`);
      await b.untilParked(1);
      await c.signal(handle);
      const heard = await waiting;
      expect(heard.changed).toBe(true);
      expect(await poll(a, `cursor=${heard.next}&timeout=0`)).toMatchObject({ changed: false });
    });

    it("count once the same ids sent through two of them", async () => {
      const handle = await a.create({ count: 100 });
      const ids = Array.from({ length: 60 }, (_, index) => `machine-${index}`);
      const answers = await Promise.all(
        ids.flatMap((id) => [b, c].map((node) => node.signal(handle, { status: "SUCCESS", id }))),
      );
      const idsThatWere = (outcome: string) => answers.flatMap(({ body }) => (body.outcome === outcome ? body.id : []));
      expect([idsThatWere("counted"), idsThatWere("duplicate")]).toEqual([ids, ids]);
      expect(await a.read(handle)).toMatchObject({ state: "pending", received: 60 });
    });

    it("never give two signals the same automatic id", async () => {
      const handle = await a.create({ count: 60 });
      const answers = await Promise.all(Array.from({ length: 60 }, (_, index) => [a, b, c][index % 3].signal(handle)));
      expect(new Set(answers.map(({ body }) => body.id)).size).toBe(60);
      expect(await a.read(handle)).toMatchObject({ state: "succeeded", received: 60 });
    });

    it("time a handle out once, at its deadline", async () => {
      const handle = await a.create({ timeout: 1 });
      const heard = await Promise.all([a, b, c].map((node) => waitOn(node, handle)));
      expect(heard).toMatchObject(Array(3).fill({ state: "timed_out", settled_at: handle.deadline }));
      expect((await b.read(handle, "/events")).items.map(({ type }) => type)).toEqual(["created", "settled"]);
    });

    it("make one handle, with the same credentials, of the same PUT on each", async () => {
      const made = await Promise.all([a, b, c].map((node) => node.ok("PUT", "/v1/handles/shared", {})));
      expect(made.filter(({ changed }) => changed)).toHaveLength(1);
      expect(new Set(made.map(({ signal_url }) => signal_url)).size).toBe(1);
    });

    it("refuse a token the moment another has revoked it", async () => {
      const handle = await a.create({ count: 5 });
      expect((await c.signal(handle)).status).toBe(200);
      await b.ok("POST", `/v1/handles/${handle.name}/reset`);
      expect((await c.signal(handle)).body.code).toBe("token_revoked");
    });

    it("take a new API key at once, and refuse it the moment another has deleted it", async () => {
      const { key } = await a.ok("POST", "/v1/keys", { name: "engine", role: "read" });
      const statusOnC = async () => (await apiAt(c.url, key).api("GET", "/v1/handles")).status;
      expect(await statusOnC()).toBe(200);
      await b.ok("DELETE", "/v1/keys/engine");
      expect(await statusOnC()).toBe(401);
    });

    it("time out the handle of a node that has died", async () => {
      const handle = await a.create({ timeout: 2 });
      const waiting = waitOn(b, handle);
      await a.stop("SIGKILL");
      expect(await waiting).toMatchObject({ state: "timed_out" });
    });
  });
}
