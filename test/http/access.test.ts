// Walks every route of the served OpenAPI document with every kind of caller.
import { setTimeout as sleep } from "node:timers/promises";
import { apiAt, ask } from "../support/api.js";
import { useServer } from "../support/server.js";

const SECRET = "s3cret";
const bodies = {
  createKey: { name: "made", role: "read" },
  extendHandle: { by: 60 },
  putInstances: { group: [] },
  putWebhook: { url: "http://unused.invalid/", socket_path: "/nonexistent" },
  replaceMachine: { revision: "a" },
  sendSignal: { status: "SUCCESS" },
  wrapUserdata: "#!/bin/sh\ntrue\n",
  checkUserdata: "#!/bin/sh\ntrue\n",
};

/** Written apart from the server's own table. */
function roleFor(method: string, path: string) {
  if (/^\/v1\/(keys|signing-keys|webhooks)/.test(path)) return "admin";
  if (path.endsWith("/wait")) return "read";
  return method === "GET" && !/\/(data|log|token)$/.test(path) ? "read" : "write";
}

const server = useServer();

let routes: { method: string; path: string; operationId: string }[];
const keys: Record<string, string> = {};

beforeAll(async () => {
  const { paths } = (await ask(`${server.url}/openapi.json`)).body;
  routes = Object.entries(paths)
    .filter(([path]) => path.startsWith("/v1/"))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId }]) => ({
        method: method.toUpperCase(),
        path,
        operationId,
      })),
    );
  expect(routes.length).toBeGreaterThan(25);
  for (const role of ["read", "write", "admin"])
    keys[role] = (await server.ok("POST", "/v1/keys", { name: `a-${role}`, role })).key;
  keys.other = (await server.ok("POST", "/v1/keys", { name: "other", role: "write", project: "other" })).key;
});

/** A succeeded handle with a secret in every place that can hold one. */
async function handleWithSecrets() {
  await server.ok("DELETE", "/v1/handles/walked");
  const handle = await server.create({ name: "walked" });
  await server.signal(handle, `{"data": "${SECRET}",}`);
  await server.signal(handle, { status: "SUCCESS", id: "vm", data: SECRET, log: SECRET });
  await server.ok("POST", "/v1/handles/walked/checkpoint");
  await server.ok("PUT", "/v1/webhooks/walked", bodies.putWebhook);
  return handle;
}

async function walk(keyFor: (handle) => string, query = "") {
  const answers = [];
  let handle = await handleWithSecrets();
  for (const route of routes) {
    const path = route.path.replace("{name}", "walked").replace("{id}", "vm");
    const answer = await apiAt(server.url, keyFor(handle)).api(
      route.method,
      `${path}?${query}`,
      bodies[route.operationId],
    );
    answers.push({ ...route, ...answer, handle, after: await server.api("GET", "/v1/handles/walked") });
    if (route.method !== "GET" && answer.status === 200) handle = await handleWithSecrets();
  }
  return answers;
}

const statuses = (answers) => Object.fromEntries(answers.map(({ operationId, status }) => [operationId, status]));
const expected = (statusFor) => statuses(routes.map((route) => ({ ...route, status: statusFor(route) })));

it.each([
  ["no key", () => ""],
  ["a wrong key", () => `wck_${"0".repeat(48)}`],
  ["a signal token", ({ token }) => token],
])("refuses %s everywhere", async (_, keyFor) => {
  expect(statuses(await walk(keyFor))).toEqual(expected(() => 401));
});

it.each([
  ["read", ["read"]],
  ["write", ["read", "write"]],
  ["admin", ["read", "write", "admin"]],
])("lets the role %s do what it may, and no more", async (role, may) => {
  expect(statuses(await walk(() => keys[role]))).toEqual(
    expected(({ method, path }) => (!may.includes(roleFor(method, path)) ? 403 : path.endsWith("/extend") ? 409 : 200)),
  );
});

it("never gives a read key a token, data, a log or an excerpt", async () => {
  const answers = [...(await walk(() => keys.read)), ...(await walk(() => keys.read, "id=vm"))];
  expect(
    answers.filter(({ text }) => /s3cret|eyJ|"(token|data|log|excerpt)":/.test(text)).map(({ path }) => path),
  ).toEqual([]);
  const told = (await walk(() => keys.write))
    .filter(({ text }) => text.includes(SECRET))
    .map(({ operationId }) => operationId);
  expect(told).toEqual([
    "getResult",
    "getData",
    "listSignals",
    "listEvents",
    "listRejections",
    "getMachineLog",
    "getFeed",
  ]);
});

it("hides a project from another project's key, and lets it change nothing there", async () => {
  for (const { text, handle, after } of await walk(() => keys.other)) {
    for (const hidden of [SECRET, handle.id]) expect(text).not.toContain(hidden);
    expect(after.body).toMatchObject({ token: handle.token, state: "succeeded", received: 1, rejections: 1 });
  }
  expect(statuses(await walk(() => keys.other, "project=default"))).toEqual(expected(() => 403));
});

it("lets an admin name another project, and shows rejections of no handle to admins alone", async () => {
  const { id } = await server.ok("PUT", "/v1/handles/theirs?project=other");
  expect((await apiAt(server.url, keys.other).read({ name: "theirs" })).id).toBe(id);
  await ask(`${server.url}/signal/nothing`, { method: "POST" });
  const unnamed = async (key) =>
    (await apiAt(server.url, key).ok("GET", "/v1/rejections?code=handle_not_found")).items.length;
  expect([await unnamed(keys.admin), await unnamed(keys.write)]).toEqual([1, 0]);
});

it("shows a key once, and ends even its running wait when it is deleted", async () => {
  const { key } = await server.ok("POST", "/v1/keys", { name: "brief", role: "read" });
  expect((await server.api("GET", "/v1/keys")).text).toMatch(/^(?!.*wck_).*"brief"/);
  for (const name of ["brief", "admin"])
    expect((await server.api("POST", "/v1/keys", { name, role: "read" })).status).toBe(409);

  const handle = await server.create();
  const waiting = apiAt(server.url, key).api("GET", `/v1/handles/${handle.name}/wait?timeout=600`);
  await server.untilParked(1);
  // A key is trusted for a second after it was checked.
  await sleep(1100);
  expect(await server.ok("DELETE", "/v1/keys/brief")).toEqual({ deleted: true });
  expect((await apiAt(server.url, key).api("GET", "/v1/whoami")).status).toBe(401);
  await server.signal(handle);
  expect((await waiting).status).toBe(401);
});
