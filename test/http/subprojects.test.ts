import { apiAt } from "../support/api.js";
import { useServer } from "../support/server.js";

const server = useServer();
const PROJECTS = ["heat", "heat.a", "heat.b", "heater", "heat:a", "default"];

async function keyFor(name: string, settings: object) {
  return apiAt(server.url, (await server.ok("POST", "/v1/keys", { name, role: "write", ...settings })).key);
}
const listed = async (caller, query = "") =>
  (await caller.ok("GET", `/v1/handles?all_projects=true&${query}`)).items.map(({ project }) => project).reverse();

beforeAll(async () => {
  for (const project of PROJECTS) await server.ok("PUT", `/v1/handles/web?project=${project}`, { labels: { project } });
  // This leaves a snapshot, which is in no project.
  await server.signal(await server.read({ name: "web" }));
  await server.ok("POST", "/v1/handles/web/reset");
});

it("lets a key reach the projects below its own, and no other", async () => {
  const heat = await keyFor("heat", { project: "heat", subprojects: true });
  expect(await heat.ok("GET", "/v1/whoami")).toEqual({
    name: "heat",
    role: "write",
    project: "heat",
    subprojects: true,
  });
  const answers = await Promise.all(PROJECTS.map((project) => heat.api("GET", `/v1/handles/web?project=${project}`)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 403, 403, 403]);
  expect(await listed(heat)).toEqual(["heat", "heat.a", "heat.b"]);
  expect(await listed(heat, "project=heat.a")).toEqual(["heat.a"]);
  expect(await listed(heat, "label=project=heat.b&prefix=we&sort=deadline")).toEqual(["heat.b"]);
  expect((await heat.api("GET", "/v1/keys")).status).toBe(403);
});

it("keeps any other key to its own project", async () => {
  const plain = await keyFor("plain", { project: "heat" });
  expect((await plain.api("GET", "/v1/handles?project=heat.a")).status).toBe(403);
  expect(await listed(plain)).toEqual(["heat"]);
  expect(await listed(await keyFor("tenant", { project: "heat.a" }))).toEqual(["heat.a"]);
});

it("lists every project for an admin key", async () => {
  expect(await listed(server)).toEqual(PROJECTS);
});
