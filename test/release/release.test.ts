// The two promises: programs written against a release keep working, and its data opens whole.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openApiDocument } from "../../src/api/openapi.js";
import { apiAt } from "../support/api.js";
import { describeWithPostgres, freshDatabase, queryAt } from "../support/postgres.js";
import { scratchFolder } from "../support/processes.js";
import { fileOf, migrationHashes, releases, serverOn, shownBy, type Frozen } from "./frozen.js";
import { apiBreaks, otherFacts } from "./surface.js";

const current = () => JSON.parse(JSON.stringify(openApiDocument("0", "https://wait.example")));

const stores = [
  {
    name: "sqlite",
    describe,
    async load(release: string) {
      const dataDir = scratchFolder();
      copyFileSync(fileOf(release, "sqlite.db"), join(dataDir, "waitcond.db"));
      return { dataDir };
    },
  },
  {
    name: "postgres",
    describe: describeWithPostgres(),
    async load(release: string) {
      const databaseUrl = await freshDatabase();
      await queryAt(databaseUrl, readFileSync(fileOf(release, "postgres.sql"), "utf8"));
      return { databaseUrl };
    },
  },
];

it("would notice a route, field or value that has gone, and a field that has become required", () => {
  const changed = current();
  delete changed.paths["/v1/handles/{name}/cancel"];
  const { Handle, CreateKeyRequest } = changed.components.schemas;
  delete Handle.properties.late;
  Handle.properties.state.enum.pop();
  CreateKeyRequest.required.push("owner");
  expect(apiBreaks(current(), changed)).toEqual(
    expect.arrayContaining([
      "gone: POST /v1/handles/{name}/cancel",
      expect.stringMatching(/^gone: .*\.late$/),
      expect.stringMatching(/^gone: .*\.state = cancelled$/),
      "new: POST /v1/keys takes application/json.owner is required",
    ]),
  );
});

describe.each(releases)("release %s", (release) => {
  const saved = (name: string) => JSON.parse(readFileSync(fileOf(release, `${name}.json`), "utf8"));

  it("has lost no route or field", () => expect(apiBreaks(saved("openapi"), current())).toEqual([]));

  it("has lost no command, flag, variable, export or code", async () => {
    const now = await otherFacts();
    expect(saved("surface").filter((fact) => !now.includes(fact))).toEqual([]);
  });

  it("has its migrations unedited", () => expect(migrationHashes()).toMatchObject(saved("migrations")));

  for (const store of stores) {
    store.describe(`with its ${store.name} data`, () => {
      const { secrets, shown } = saved(store.name);
      let server: Frozen;
      beforeEach(async () => void (server = await serverOn(await store.load(release))), 120_000);
      afterEach(() => server.stop());

      it("shows all that it showed, with handles in every state", async () => {
        expect(await shownBy(server)).toMatchObject(shown);
        const states = new Set(shown["/v1/handles?project=default"].items.map(({ state }) => state));
        expect([...states].sort()).toEqual(["cancelled", "failed", "pending", "succeeded", "timed_out"]);
      });

      it("takes its tokens and keys, and goes on counting", async () => {
        const handle = (name: string) => shown[`/v1/handles/${name}?project=default`];
        const answer = async (to, body?) => (await server.signal(to, body)).body;
        expect(await answer(secrets.bound)).toMatchObject({ id: "b", counted: true, received: 2 });
        expect(await answer(handle("running"), { id: "c" })).toMatchObject({ state: "succeeded" });
        expect(await answer(handle("succeeded"))).toMatchObject({ id: "3", outcome: "late" });
        expect(await answer(handle("timed-out"), { id: "WEB-2" })).toMatchObject({ id: "web-2", outcome: "late" });
        for (const name of ["timed-out", "held"]) {
          expect(await server.ok("POST", `/v1/handles/${name}/start`)).toMatchObject({ state: "succeeded" });
        }
        expect(await apiAt(server.url, secrets.key).read({ name: "theirs" })).toMatchObject({ project: "other" });
        expect(await server.create()).toMatchObject({ state: "pending" });
      });

      it("still refuses its dead tokens", async () => {
        expect((await server.signal(secrets.revoked)).body.code).toBe("token_revoked");
        expect((await server.signal(secrets.deleted)).body.code).toBe("handle_gone");
      });
    });
  }
});
