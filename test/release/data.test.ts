// The second promise: a release's stored data opens whole, and its tokens and keys stay good.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { apiAt, seriesOf } from "../support/api.js";
import { databaseKind } from "../support/database.js";
import { freshDatabase, queryAt } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import type { Server } from "../support/server.js";
import { fileOf, migrationHashes, releases, savedBy, shownBy, startFrozen } from "./frozen.js";

/** Gives the variable that names a copy of the release's data. */
async function loadData(release: string) {
  if (databaseKind === "postgres") {
    const url = await freshDatabase();
    await queryAt(url, readFileSync(fileOf(release, "postgres.sql"), "utf8"));
    return { WAITCOND_DATABASE_URL: url };
  }
  const folder = scratchFolder();
  copyFileSync(fileOf(release, "sqlite.db"), join(folder, "waitcond.db"));
  return { WAITCOND_DATA_DIR: folder };
}

/** What a release showed, less what a later one may change: a handle's reason line, curl_cli's options, and userdata. */
function promisedIn(shown: object) {
  const entries = Object.entries(shown).filter(([path]) => !path.endsWith(" userdata"));
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)), function (name, value) {
    if (name === "reason" && "count" in this && "state" in this) return expect.stringMatching(/\S/);
    return name === "curl_cli" ? expect.stringContaining(this.token) : value;
  });
}

describe.each(releases)("release %s", (release) => {
  const { secrets, shown } = savedBy(release, databaseKind);
  const handle = (name: string) => shown[`/v1/handles/${name}?project=default`];

  it("has its migrations unedited", () => expect(migrationHashes()).toMatchObject(savedBy(release, "migrations")));

  describe("with its data", () => {
    let server: Server;
    beforeEach(async () => void (server = await startFrozen(await loadData(release))));
    afterEach(() => server.stop());

    it("shows all that it showed, with handles in every state", async () => {
      expect(await shownBy(server)).toMatchObject(promisedIn(shown));
      const states = new Set(shown["/v1/handles?project=default"].items.map(({ state }) => state));
      expect([...states].sort()).toEqual(["cancelled", "failed", "pending", "succeeded", "timed_out"]);
    });

    it("lists its projects, and its handles in the order in which they settled", async () => {
      const settled = shown["/v1/handles?project=default"].items.filter(({ state }) => state !== "pending");
      settled.sort((a, b) => b.settled_at.localeCompare(a.settled_at));
      expect((await server.ok("GET", "/v1/handles?sort=settled")).items).toMatchObject(
        settled.map(({ id }) => ({ id })),
      );
      expect((await server.ok("GET", "/v1/projects")).items).toMatchObject([{ name: "default" }, { name: "other" }]);
    });

    it("still gives in each reason what machines and operators said", async () => {
      const said = { failed: "disk full", cancelled: "not needed", "timed-out": "installing nginx" };
      for (const [name, words] of Object.entries(said)) expect((await server.read({ name })).reason).toContain(words);
    });

    it("takes a curl_cli that was stored then, and gives one with the same token and endpoint", async () => {
      const { curl_cli, token, endpoint } = handle("reset");
      const line = `${curl_cli.replace("https://wait.example", server.url)} --data-binary '{"status": "SUCCESS"}'`;
      expect((await run("sh", ["-c", line])).code).toBe(0);
      const now = await server.read({ name: "reset" });
      expect(now.state).toBe("succeeded");
      for (const part of [token, endpoint]) expect(now.curl_cli).toContain(part);
    });

    it("takes its tokens and keys, and goes on counting", async () => {
      const answer = async (to, id?: string) => (await server.signal(to, { status: "SUCCESS", id })).body;
      expect(await answer(secrets.bound)).toMatchObject({ id: "b", counted: true, received: 2 });
      expect(await answer(handle("running"), "c")).toMatchObject({ state: "succeeded" });
      expect(await answer(handle("succeeded"))).toMatchObject({ id: "3", outcome: "late" });
      expect(await answer(handle("timed-out"), "WEB-2")).toMatchObject({ id: "web-2", outcome: "late" });
      for (const name of ["timed-out", "held"]) {
        expect(await server.ok("POST", `/v1/handles/${name}/start`)).toMatchObject({ state: "succeeded" });
      }
      expect(await apiAt(server.url, secrets.key).read({ name: "theirs" })).toMatchObject({ project: "other" });
      expect(await server.create()).toMatchObject({ state: "pending" });
    });

    it("counts what the userdata that it wrapped sends", async () => {
      const { endpoint, token } = handle("running");
      const post = async (query: string, body: string) =>
        (await server.signal({ endpoint: `${endpoint}?${query}`, token }, body)).body;
      expect(await post("status=PROGRESS&id=%62", "reason=%73%74%61%72%74")).toMatchObject({ outcome: "progress" });
      expect(await post("exit_code=0&reason=The+script+is+done&id=%62", "")).toMatchObject({ counted: true });
      expect(await post("exit_code=0&id=c", '{"reason":"The script is done","log":null}')).toMatchObject({
        counted: true,
      });
      expect(await post("exit_code=3&id=%63", "reason=%78&log=%79&data=%7a")).toMatchObject({ outcome: "late" });
    });

    it("lists its machines, with their stages and counts, and takes their beats", async () => {
      const statesOf = async (name: string) =>
        (await server.read({ name }, "/machines")).items.map(({ id, state, stage }) => [id, state, stage]);
      expect(await statesOf("timed-out")).toContainEqual([expect.any(String), "booting", "installing nginx"]);
      const sums = { missing: 0, booting: 0, lost: 0, succeeded: 0, failed: 0 };
      for (const { name, state } of shown["/v1/handles?project=default"].items) {
        const listed = (await statesOf(name)).map(([, state]) => state);
        for (const [kind, count] of Object.entries<number>((await server.read({ name }, "/fleet")).machines)) {
          expect([name, kind, listed.filter((each) => each === kind).length]).toEqual([name, kind, count]);
          if (state === "pending") sums[kind] += count;
        }
      }
      const series = seriesOf((await server.api("GET", "/metrics")).text);
      for (const [kind, sum] of Object.entries(sums))
        expect(series[`waitcond_machines{project="default",state="${kind}"}`]).toBe(sum);
      expect((await server.beat(handle("timed-out"), "id=web-2", "hello")).body).toEqual({ next: 5, every: 10 });
    });

    // Release 0.1.0 had no machines.
    if (handle("fleet") !== undefined) {
      it("goes on with its machines' streams, and still ignores that of a forgotten one", async () => {
        const fleet = handle("fleet");
        const again = await server.beat(secrets.revised, "stream=booting&offset=0", "output of booting\nmore\n");
        expect(again.body).toMatchObject({ next: 23 });
        expect((await server.read(fleet, "/machines/booting/log")).text).toBe("output of booting\nmore\n");
        expect((await server.beat(fleet, "id=forgotten&stream=forgotten")).body).toMatchObject({ every: 0 });
      });

      it("lets its tokens read what they could, and nothing else", async () => {
        expect((await server.readData(secrets.revised, "succeeded?id=db&field=big")).text).toBe("12345678901234567890");
        expect((await server.readData(secrets.revised, "failed")).body.code).toBe("read_not_allowed");
      });

      it("knows its machines' revisions and instances", async () => {
        const same = await server.ok("PUT", "/v1/handles/fleet/machines/booting", { revision: "first" });
        expect(same.token).toBe(secrets.revised.token);
        const named = await server.ok("PUT", "/v1/handles/fleet/instances", { machines: { good: "i-1", bad: "i-3" } });
        expect(named).toMatchObject({ replaced: ["bad"], received: 1, failures: 0 });
      });
    }

    it("finds its rejections by round and by cause", async () => {
      const codes = async (query: string) =>
        (await server.ok("GET", `/v1/rejections?${query}`)).items.map(({ code }) => code);
      expect(await codes("handle=timed-out&this_round=true")).toEqual(["token_invalid", "invalid_json"]);
      expect(await codes("handle=timed-out&code_prefix=quotes")).toEqual(["invalid_json"]);
    });

    it("finds each machine's events", async () => {
      const all = (await server.read({ name: "timed-out" }, "/events")).items;
      for (const id of ["Web-1", "web-2", "web-3"]) {
        const own = all.filter((event) => event.id === id);
        expect(own).not.toEqual([]);
        expect((await server.read({ name: "timed-out" }, `/events?id=${id.toUpperCase()}`)).items).toEqual(own);
      }
    });

    it("still refuses its dead tokens", async () => {
      expect((await server.signal(secrets.revoked)).body.code).toBe("token_revoked");
      expect((await server.signal(secrets.deleted)).body.code).toBe("handle_gone");
    });
  });
});
