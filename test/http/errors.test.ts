// Errors that Node or Express would answer in a form of their own.
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { spawnServer, type SpawnedServer } from "../support/server.js";

let server: SpawnedServer;
beforeAll(async () => void (server = await spawnServer()));

/** `path` goes into the request line as it is. */
async function askFor(method: string, path: string, headers = {}) {
  const sent = request(server.url, { method, path, headers, agent: false }).end();
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

it.each([
  ["GET", "http://[/", {}, 400],
  ["GET", "http://[::1/v1/handles", {}, 400],
  ["GET", "http://a:b/healthz", {}, 400],
  ["GET", "http://%@a/nowhere", {}, 404],
  ["GET", "ftp://a", {}, 400],
  ["GET", "//a@[#", {}, 404],
  ["OPTIONS", "*", {}, 400],
  ["GET", "/%", {}, 404],
  ["GET", "/v1/handles/%ff", {}, 400],
  ["POST", "/healthz", {}, 405],
  ["OPTIONS", "/readyz", {}, 405],
  ["DELETE", "/openapi.json", {}, 405],
  ["GET", "/", { range: "bytes=9999999-" }, 400],
  ["GET", "/docs/refusals", { "if-match": '"other"' }, 400],
  ["GET", "/nowhere", { expect: "wonders" }, 404],
])("answers %s %s %j with a problem document", async (method, path, given, status) => {
  const { headers, text, ...answer } = await askFor(method, path, given);
  expect([answer.status, headers["content-type"]]).toEqual([status, "application/problem+json; charset=utf-8"]);
  expect(JSON.parse(text)).toMatchObject({ status, request_id: headers["x-request-id"] });
  expect([headers.etag, headers["content-range"]]).toEqual([undefined, undefined]);
});

it.each(["http://wait.example/healthz", "HTTPS://[::1]:8/healthz?a#b", "http://wait.example?a"])(
  "serves the whole URL %s as its path",
  async (url) => expect((await askFor("GET", url)).status).toBe(200),
);

it("has logged no fault, and printed no URL", async () => {
  expect((await server.stop()).stderr).toBe("");
  expect(server.logged("fault")).toEqual([]);
});
