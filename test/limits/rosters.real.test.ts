// Those who look at large fleets cost a node neither its heap nor its verdicts.
import { handlePath } from "../support/api.js";
import { useSpawnedServer } from "../support/server.js";

const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=128" });
const listIds = (count: number, end = "") => Array.from({ length: count }, (_, at) => `web-${at}${end}`);

it("gives a verdict ahead of the searches that wait their turn", async () => {
  const handle = await server.create({ expect: listIds(10_000) });
  await server.signal(handle, { id: "web-1", status: "FAILURE" });
  let answered = 0;
  const searches = listIds(200, "-db").map((id) =>
    server.read(handle, `/fleet/machines?search=${id}`).then(() => answered++),
  );
  await searches[20];
  const before = answered;
  expect((await server.ok("POST", handlePath(handle, "/wait"), {})).at_fault).toMatchObject([{ id: "web-1" }]);
  const meanwhile = answered - before;
  await Promise.all(searches);
  expect(meanwhile).toBeLessThan(80);
});

it("outlives requests for more fleets than its heap could hold", async () => {
  const ids = listIds(10_000, `Ж${"-1".repeat(120)}`);
  const handles = [];
  for (let left = 8; left > 0; left--) handles.push({ name: (await server.create({ expect: ids })).name });
  for (const handle of handles) expect((await server.read(handle, "/fleet")).machines.missing).toBe(ids.length);
}, 120_000);
