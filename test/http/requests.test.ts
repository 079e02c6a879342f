// How the API reads a request: its path, its query and its body, as real clients send them.
import { gzipSync } from "node:zlib";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { openWire, sendBytes } from "../support/wire.js";

const server = useServer();

// Unlike the admin key, a stored key is looked up in the database before the body is read.
let key: string;
beforeAll(async () => {
  ({ key } = await server.ok("POST", "/v1/keys", { name: "stored", role: "write" }));
});

const post = (path: string, body: string | Buffer, headers = {}) =>
  ask(server.url + path, { method: "POST", body, headers: { authorization: `Bearer ${key}`, ...headers } });

async function sendAndClose(line: string, body: string, length = body.length) {
  const { socket, answer } = await openWire(server.url);
  socket.end(`${line} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${key}\r\nContent-Length: ${length}\r\n\r\n${body}`);
  return answer;
}

it("reads the body of a caller that closes its side at once", async () => {
  const { body: handle } = await sendAndClose("PUT /v1/handles/half-closed", '{"timeout": 77}');
  expect(handle.timeout).toBe(77);
  expect((await sendAndClose("POST /v1/handles/half-closed/signals", "FAILURE")).body.state).toBe("failed");
});

it("does nothing for a body that breaks off", async () => {
  const handle = await server.create({ count: 5 });
  expect((await sendAndClose(`PUT /v1/handles/${handle.name}`, "", 20)).body.cause).toBe("broke_off");
  expect((await sendAndClose(`POST /v1/handles/${handle.name}/signals`, "{}", 20)).body.cause).toBe("broke_off");
  expect(await server.read(handle, "/wait?timeout=0.3")).toMatchObject({ count: 5, received: 0 });
});

it("does not take an operator's body with no Content-Length for an empty one", async () => {
  const handle = await server.create();
  for (const each of [key, server.adminKey]) {
    const head = `POST /v1/handles/${handle.name}/signals HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${each}`;
    await expect(sendBytes(server.url, `${head}\r\n\r\n{"status":"FAILURE"}`)).rejects.toThrow();
  }
  expect((await server.read(handle, "/wait?timeout=0.3")).received).toBe(0);
});

it("reads settings in their declared charset, and refuses bytes that are not text", async () => {
  const latin1 = Buffer.from('{"expect": ["café"]}', "latin1");
  const declaring = (charset: string) => ({ "content-type": `application/json; charset=${charset}` });
  expect((await post("/v1/handles", latin1, declaring("ISO-8859-1"))).body.expect).toEqual(["café"]);
  expect((await post("/v1/handles", latin1)).body.detail).toBe("The body has bytes that are not text in utf-8.");
  expect((await post("/v1/handles", "{}", declaring("klingon"))).body.detail).toMatch(/charset/);
});

it("takes a gzipped body, and says what is wrong with one that it cannot unpack", async () => {
  const gzip = { "content-encoding": "gzip" };
  const { body: handle } = await post("/v1/handles", gzipSync('{"count": 4}'), gzip);
  expect(handle.count).toBe(4);
  expect((await post(`/v1/handles/${handle.name}/signals`, gzipSync("FAILURE"), gzip)).body.state).toBe("failed");
  expect((await post("/v1/handles", gzipSync(" ".repeat(9 << 20)), gzip)).status).toBe(413);
  for (const headers of [gzip, { "content-encoding": "rot13" }])
    expect((await post("/v1/handles", "{}", headers)).body.detail).toMatch(/gzip/);
});

it("words the hint about a broken gzip body for the program that sent it", async () => {
  const hintFor = async (program: string) =>
    (await post("/v1/handles", "{}", { "content-encoding": "gzip", "user-agent": program })).body.hint;
  expect(await hintFor("curl/8.5.0")).toContain("--data-binary");
  for (const program of ["Wget/1.21", "Go-http-client/1.1", "WindowsPowerShell/5.1"])
    expect(await hintFor(program)).not.toMatch(/curl|--data-binary/);
});

it("refuses a field on a route that takes none, instead of ignoring it", async () => {
  const { name } = await server.create();
  const bound = await server.ok("PUT", `/v1/handles/${name}/tokens/a`, {});
  const { body } = await server.api("DELETE", `/v1/handles/${name}/signals/a`, { keep_token: true });
  expect(body.detail).toMatch(/^There is no field "keep_token"/);
  expect((await server.signal(bound)).body.counted).toBe(true);
});

it.each([
  ["DELETE", "signals/.."],
  ["DELETE", "signals/%2e%2e"],
  ["DELETE", "signals/."],
  ["DELETE", "signals/"],
  ["PUT", "tokens/.."],
  ["PUT", "tokens/."],
])("leaves the handle alone when a client folds the path of %s %s", async (method, below) => {
  const handle = await server.create({ count: 3 });
  const { status, body } = await server.api(method, `/v1/handles/${handle.name}/${below}`);
  expect([status, body.hint]).toEqual([400, expect.stringContaining("..%20")]);
  expect(await server.read(handle)).toEqual(handle);
});

it.each([
  [".", ".%20"],
  ["..", "..%20"],
  ["a/b?c#d%", "a%2Fb%3Fc%23d%25"],
])("binds and forgets the id %s as %s", async (id, written) => {
  const { name } = await server.create({ count: 2 });
  const bound = await server.ok("PUT", `/v1/handles/${name}/tokens/${written}`);
  expect((await server.signal(bound)).body.id).toBe(id);
  expect(await server.ok("DELETE", `/v1/handles/${name}/signals/${written}`)).toMatchObject({
    forgotten: true,
    received: 0,
  });
});

it("matches paths in their own letter case alone, as a proxy's rules do", async () => {
  for (const path of ["/V1/handles", "/Metrics", "/OpenAPI.json", "/HEALTHZ"])
    expect((await server.api("GET", path)).status).toBe(404);
});

it("takes an empty limit, after or timeout for its default, but no empty id or project", async () => {
  const handle = await server.create();
  await server.signal(handle);
  expect((await server.read(handle, "/events?after=&timeout=&limit=&cursor=")).items).toHaveLength(3);
  expect((await server.read(handle, "/signals?status=")).items).toHaveLength(1);
  expect((await server.read(handle, "/wait?timeout=")).state).toBe("succeeded");
  for (const query of ["id=", "project="])
    expect((await server.api("GET", `/v1/handles/${handle.name}/wait?${query}`)).status).toBe(400);
});

it("takes since in each form of RFC 3339, and no Unix time for a span", async () => {
  const handle = await server.create();
  await server.signal(handle, "{");
  const since = (time: string) => server.api("GET", `/v1/rejections?handle=${handle.name}&since=${time}`);
  for (const rest of ["-01-01 00:00:00+01:00", "-01-01t00:00:00z"]) {
    expect((await since(`2001${rest}`)).body.items).toHaveLength(1);
    expect((await since(`2999${rest}`)).body.items).toEqual([]);
  }
  for (const unixTime of ["4000000000", "4000000000.5", "4000000000000"])
    expect((await since(unixTime)).status).toBe(400);
  expect((await since("4000000000s")).body.items).toHaveLength(1);
});

it("says which field is missing", async () => {
  expect((await server.api("POST", "/v1/keys", { role: "read" })).body.detail).toBe("name must be given.");
});

it("stores and finds the longest labels and ids, however they are encoded", async () => {
  let seed = 1;
  const longest = (first: number, range: number) =>
    Array.from({ length: 255 }, () => String.fromCodePoint(first + ((seed = (seed * 48_271) % 2_147_483_647) % range)));
  // JSON spells a lone surrogate or a control code in six bytes, and each of these notes folds into three characters.
  const text = (first: number, range: number) => longest(first, range).join("");
  const [label, value, id] = [text(0, 8), text(0x20000, 0xa000), text(0x1d15e, 7)];
  const labels = { [label]: value, [text(0xd800, 0x400)]: text(0xd800, 0x400) };
  const handle = await server.create({ labels, expect: [id] });
  expect(handle.labels).toEqual(labels);
  expect((await server.signal(handle, { id })).body.state).toBe("succeeded");
  const { items } = await server.ok("GET", `/v1/handles?label=${encodeURIComponent(`${label}=${value}`)}`);
  expect(items).toMatchObject([{ name: handle.name }]);
});
