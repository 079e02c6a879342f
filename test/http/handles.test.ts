import { useServer } from "../support/server.js";

const server = useServer();

const names = async (query: string) => (await server.ok("GET", `/v1/handles?${query}`)).items.map(({ name }) => name);

it("creates a handle from no settings at all", async () => {
  const handle = await server.ok("POST", "/v1/handles");
  expect(handle).toMatchObject({
    ...{ project: "default", generation: 1, state: "pending", reason: "0 of 1 received", count: 1, timeout: 1800 },
    ...{
      received: 0,
      failures: 0,
      late: 0,
      rejections: 0,
      missing: null,
      start: "now",
      expect: null,
      max_failures: 0,
    },
    ...{ idle_timeout: null, strict: false, fail_on_malformed: false, keep: 2_592_000, labels: {}, settled_at: null },
    endpoint: `${server.url}/signal/${handle.id}`,
    signal_url: `${server.url}/signal/${handle.id}/${handle.token}`,
  });
  expect(Date.parse(handle.deadline) - Date.parse(handle.started_at)).toBe(1_800_000);
  expect(await server.read(handle)).toEqual(handle);
});

it.each([
  [
    { count: " 2 ", strict: "True", max_failures: "1" },
    { count: 2, strict: true, max_failures: 1 },
  ],
  [
    { timeout: "600", idle_timeout: "1h30m", keep: "Forever" },
    { timeout: 600, idle_timeout: 5400, keep: "forever" },
  ],
  [
    { timeout: "PT15M", keep: "400d", start: "MANUAL" },
    { timeout: 900, keep: 34_560_000, start: "manual" },
  ],
  [
    { expect: [" a ", 7], labels: { n: 1, on: true } },
    { count: 2, expect: ["a", "7"], labels: { n: "1", on: "true" } },
  ],
  [
    { count: null, timeout: null, labels: null, name: null },
    { count: 1, timeout: 1800, labels: {} },
  ],
])("takes %j as template engines send it", async (given, stored) => {
  expect(await server.create(given)).toMatchObject(stored);
});

it.each([
  [{ cuont: 2 }, 'no field "cuont"'],
  [{ count: 0 }, "count must be a whole number from 1 to 100,000"],
  [{ count: 1.5 }, "count must be"],
  [{ count: "" }, "count must be"],
  [{ count: true }, "count must be"],
  [{ timeout: "8d" }, "timeout must be 1 second to 7 days"],
  [{ timeout: 0 }, "timeout must be"],
  [{ strict: "yes" }, "strict must be true or false"],
  [{ name: "-x" }, "name must be 1 to 200"],
  [{ name: "a/b" }, "name must be"],
  [{ expect: [] }, "expect must be"],
  [{ expect: "a,b" }, "expect must be"],
  [{ expect: ["a", "b\n c"] }, "expect[1] must be"],
  [{ expect: ["web", "WEB"] }, 'lists "WEB" twice'],
  [{ expect: ["a"], count: 2 }, "could never succeed"],
  ['{"expect": [12345678901234567890]}', "write a long number as text"],
  [{ labels: { a: {} } }, "labels must have text"],
  [{ labels: { "a=b": "c" } }, "hold no ="],
  [{ labels: ["a"] }, "labels must be an object"],
  [{ labels: { a: "x".repeat(256) } }, "up to 255"],
  ["{count: 2}", "not valid JSON"],
  ["[]", "must be a JSON object"],
])("refuses bad settings with a message that says %#", async (given, words) => {
  const { status, body } = await server.api("POST", "/v1/handles", given);
  expect({ status, ...body }).toMatchObject({
    status: 400,
    code: "invalid_request",
    detail: expect.stringContaining(words),
  });
});

it("reads settings that Windows saved", async () => {
  for (const encoding of ["utf8", "utf16le"] as const) {
    const file = Buffer.from('\ufeff{\r\n"labels": {"who": "Zoë"}\r\n}\r\n', encoding);
    expect((await server.ok("POST", "/v1/handles", file)).labels).toEqual({ who: "Zoë" });
  }
});

it("keeps labels whole, whatever they hold", async () => {
  const labels = '{"__proto__":"a=b","nul":"\\u0000\\ud800\'; --"}';
  const { name } = await server.ok("POST", "/v1/handles", `{"labels":${labels}}`);
  expect((await server.api("GET", `/v1/handles/${name}`)).text).toContain(`"labels":${labels}`);
  expect(await names("label=__proto__=a=b")).toEqual([name]);
});

it("refuses a name in use with POST, and repeats a PUT without a change", async () => {
  const first = await server.ok("PUT", "/v1/handles/db:1", { count: 2, labels: { a: "1", b: "2" } });
  expect(first.changed).toBe(true);
  expect(await server.ok("PUT", "/v1/handles/db:1", { count: "2", labels: { b: "2", a: "1" } })).toEqual({
    ...first,
    changed: false,
  });
  expect(await server.api("POST", "/v1/handles", { name: "db:1" })).toMatchObject({
    status: 409,
    body: { code: "name_taken" },
  });
});

it("creates one handle when many PUT its name at once", async () => {
  const answers = await Promise.all(Array.from({ length: 20 }, () => server.ok("PUT", "/v1/handles/raced", {})));
  expect(new Set(answers.map(({ token }) => token)).size).toBe(1);
  expect(answers.filter(({ changed }) => changed)).toHaveLength(1);
});

it("returns what PUT leaves out to its default, and PATCH leaves it alone", async () => {
  const { name, token } = await server.create({ count: 3, strict: true });
  expect(await server.ok("PATCH", `/v1/handles/${name}`, { count: 4 })).toMatchObject({
    count: 4,
    strict: true,
    token,
  });
  expect(await server.ok("PUT", `/v1/handles/${name}`, { count: 4 })).toMatchObject({
    strict: false,
    token,
    changed: true,
  });
  expect((await server.api("PATCH", `/v1/handles/${name}`, { name: "other" })).status).toBe(400);
});

it("lists newest first, by state, label and prefix, without credentials or ids", async () => {
  const a = await server.create({
    name: "list_a",
    labels: { env: "prod", tier: "web" },
    timeout: 500,
    expect: ["x"],
  });
  await server.create({ name: "list_b", labels: { env: "prod" }, timeout: 100 });
  await server.create({ name: "listXc", start: "manual" });
  await server.signal(await server.create({ name: "list_d" }));

  expect(await names("prefix=list_")).toEqual(["list_d", "list_b", "list_a"]);
  expect(await names("prefix=list&state=succeeded,failed")).toEqual(["list_d"]);
  expect(await names("label=env=prod&label=tier=web")).toEqual(["list_a"]);
  expect(await names("prefix=list&sort=deadline")).toEqual(["list_b", "list_a", "listXc"]);
  const { text } = await server.api("GET", "/v1/handles?prefix=list_a");
  for (const hidden of [a.token, '"expect"', '"missing"', "signal_url"]) expect(text).not.toContain(hidden);
});

it("takes an empty filter for none, as a form or a template leaves it", async () => {
  await server.create({ name: "unfiltered" });
  expect(await names("state=&label=&prefix=&cursor=&limit=1")).toEqual(["unfiltered"]);
});

it.each(["newest", "deadline"])("pages through a list sorted by %s", async (sort) => {
  for (let number = 0; number < 5; number++) await server.create({ name: `${sort}-${number}`, start: "manual" });
  const pages = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await server.ok("GET", `/v1/handles?prefix=${sort}-&sort=${sort}&limit=2&cursor=${cursor}`);
    pages.push(page.items.map(({ name }) => name.at(-1)).join(""));
    cursor = page.next;
  }
  expect(pages).toEqual(sort === "newest" ? ["43", "21", "0"] : ["01", "23", "4"]);
});

it.each([
  ["GET", "/v1/handles?limit=1001", 400, "invalid_request"],
  ["GET", "/v1/handles?cursor=nonsense", 400, "invalid_request"],
  ["GET", "/v1/handles?state=done", 400, "invalid_request"],
  ["GET", "/v1/handles?stat=pending", 400, "invalid_request"],
  ["GET", "/v1/handles/%E0%A4", 400, "invalid_request"],
  ["GET", "/v1/handles/nobody", 404, "handle_not_found"],
  ["POST", "/v1/handles/nobody/start", 404, "handle_not_found"],
  ["GET", "/v1/handles/nobody/start", 405, "method_not_allowed"],
  ["GET", "/v2/handles", 404, "not_found"],
])("answers %s %s with a problem document", async (method, path, status, code) => {
  const answer = await server.api(method, path);
  const text = expect.stringMatching(/\w/);
  expect(answer).toMatchObject({ status, body: { status, code, title: text, detail: text, hint: text } });
  expect(answer.headers.get("content-type")).toMatch(/^application\/problem\+json/);
});

it.each([
  ["GET", "/v1/handles?limit=0&cursor=x", undefined, ["limit", "cursor"]],
  ["GET", "/v1/handles/a%20b", undefined, ["name"]],
  ["GET", "/v1/rejections?id=a", undefined, ["id"]],
  ["POST", "/v1/handles", { timeout: 0, expect: ["\n", "\n"] }, ["timeout", "expect"]],
  ["POST", "/v1/handles", { expect: ["a"], count: 2 }, ["count"]],
  ["POST", "/v1/userdata/check?ca=x", "#!/bin/sh\ntrue", ["ca"]],
  ["POST", "/v1/userdata/check?format=ignition", "#!/bin/sh\ntrue", ["format"]],
  ["POST", "/v1/handles", { timout: 1 }, undefined],
  ["POST", "/v1/handles", "[]", undefined],
])("names the fields at fault in %s %s %j", async (method, path, given, fields) => {
  const { body } = await server.api(method, path, given);
  expect([body.code, body.fields]).toEqual(["invalid_request", fields]);
});

it("holds 10,000 expected ids, and refuses one more", async () => {
  const ids = Array.from({ length: 10_001 }, (_, number) => `machine-${number}`);
  expect((await server.api("POST", "/v1/handles", { expect: ids })).status).toBe(400);
  const handle = await server.create({ expect: ids.slice(1) });
  expect(handle.missing).toEqual(ids.slice(1));
  expect(handle.reason).toMatch(/^0 of 10000 received; missing machine-1, .* and 9995 more$/);
});

it("refuses settings past 8 MiB", async () => {
  expect(await server.api("POST", "/v1/handles", " ".repeat(8 * 1024 * 1024 + 1))).toMatchObject({
    status: 413,
    body: { code: "too_large" },
  });
});

it("deletes a handle once, and keeps its rejections", async () => {
  const handle = await server.create();
  await server.signal(handle, "{broken");
  expect(await server.ok("DELETE", `/v1/handles/${handle.name}`)).toEqual({ deleted: true });
  expect(await server.ok("DELETE", `/v1/handles/${handle.name}`)).toEqual({ deleted: false });
  expect(await server.signal(handle)).toMatchObject({ status: 410, body: { code: "handle_gone" } });
  const { items } = await server.ok("GET", `/v1/rejections?handle=${handle.name}`);
  expect(items.map(({ code }) => code)).toEqual(["handle_gone", "invalid_json"]);
});
