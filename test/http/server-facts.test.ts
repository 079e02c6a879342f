import { apiAt } from "../support/api.js";
import { databaseKind, queryBehind } from "../support/database.js";
import { useServer } from "../support/server.js";

const server = useServer();

it("describes the database to an admin key alone", async () => {
  const facts = await server.ok("GET", "/v1/server");
  expect(facts).toMatchObject({ public_url: server.url, not_ready: null, database: { kind: databaseKind } });
  expect(facts.database.bytes).toBeGreaterThan(10_000);
  const { key } = await server.ok("POST", "/v1/keys", { name: "tenant", role: "write" });
  expect((await apiAt(server.url, key).ok("GET", "/v1/server")).database).toBeNull();
});

it("keeps the newest thousand probes, and none past its day", async () => {
  const listIds = async () => (await queryBehind(server, "SELECT id FROM probes")).map(({ id }) => id);
  const first = await server.ok("POST", "/v1/probes");
  const older = Array.from({ length: 1000 }, (_, age) => `('old-${age}', ${Date.parse(first.expires_at) - 1 - age})`);
  await queryBehind(server, `INSERT INTO probes VALUES ${older.join()}`);
  const second = await server.ok("POST", "/v1/probes");
  expect(await listIds()).toHaveLength(1000);
  expect(await listIds()).toEqual(expect.arrayContaining([first.id, second.id]));

  await server.clock.advance(86_400);
  const third = await server.ok("POST", "/v1/probes");
  expect(await listIds()).toEqual([third.id]);
});
