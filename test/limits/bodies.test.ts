// Large and awkward bodies, against a server whose heap is capped: one that outgrows it ends the server.
import { gzipSync } from "node:zlib";
import { jest } from "@jest/globals";
import { ask } from "../support/api.js";
import { startServer, type Server } from "../support/server.js";
import { sendBytes } from "../support/wire.js";
import { shapes } from "./shapes.js";

const MIB = 1024 * 1024;

// Millions of chunks take their time.
jest.setTimeout(180_000);

let server: Server;
beforeAll(async () => {
  server = await startServer({ NODE_OPTIONS: "--max-old-space-size=256" });
});
afterAll(() => expect(server.logged("fault")).toEqual([]));

describe("a signal of 1 MiB", () => {
  it.each(Object.entries(shapes))("with %s", async (_, { body, headers, verdict }) => {
    const handle = await server.create();
    const answer = await ask(handle.signal_url, { method: "POST", headers, body: body(MIB) });
    const taken = { counted: "SUCCESS", progress: "PROGRESS" }[answer.body.outcome];
    expect(taken ?? answer.body.code).toBe(verdict);
    expect(answer.text.length).toBeLessThan(2000);
  });

  it("in chunks of one byte, several at once", async () => {
    const handle = await server.create({ count: 9 });
    const head = `POST ${new URL(handle.signal_url).pathname} HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n`;
    const bytes = `${head}1\r\no\r\n1\r\nk\r\n${"1\r\n \r\n".repeat(MIB - 2)}0\r\n\r\n`;
    await Promise.all([1, 2, 3].map(() => sendBytes(server.url, bytes)));
    expect((await server.read(handle)).received).toBe(3);
  });
});

it("counts gzipped bodies as they are unpacked, and turns away those that there is no room for", async () => {
  const handle = await server.create();
  const body = gzipSync(`status=PROGRESS&id=a&data=${"a".repeat(MIB - 100)}`);
  const send = () => ask(handle.signal_url, { method: "POST", headers: { "content-encoding": "gzip" }, body });
  const answers = await Promise.all(Array.from({ length: 400 }, send));
  for (const { body } of answers) expect(["progress", "behind"]).toContain(body.outcome ?? body.cause);
  expect((await send()).status).toBe(200);
});

describe("the API", () => {
  it("takes 3 MiB in chunks of one byte", async () => {
    const head = `PUT /v1/handles/dripped HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${server.adminKey}\r\nTransfer-Encoding: chunked\r\n\r\n`;
    await sendBytes(server.url, `${head}b\r\n{"count":7}\r\n${"1\r\n \r\n".repeat(3 * MIB)}0\r\n\r\n`);
    expect((await server.read({ name: "dripped" })).count).toBe(7);
  });

  it.each([
    ["too large", " ".repeat(8 * MIB + 1), {}],
    ["that inflates", gzipSync(" ".repeat(64 * MIB)), { "content-encoding": "gzip" }],
  ])("refuses a body %s", async (_, body, headers) => {
    const init = { method: "POST", headers: { authorization: `Bearer ${server.adminKey}`, ...headers }, body };
    expect((await ask(`${server.url}/v1/handles`, init)).body).toMatchObject({
      code: "too_large",
      detail: "The body is larger than 8 MiB.",
    });
  });

  it.each([
    ["deep", "/v1/handles/a", `{"labels":${"[".repeat(4_000_000)}${"]".repeat(4_000_000)}}`],
    ["wide", "/v1/webhooks/a", `{"events":[${"1,".repeat(4_000_000)}1]}`],
  ])("refuses JSON that is too %s before it is parsed", async (_, path, json) => {
    expect((await server.api("PUT", path, json)).body.detail).toBe("The body holds over 50,000 JSON values.");
  });

  it("takes the longest expect, whatever its ids hold", async () => {
    const ids = Array.from({ length: 10_000 }, (_, number) => `${number}\\"`.padEnd(255, ",[{"));
    expect((await server.create({ expect: ids })).expect).toEqual(ids);
  });

  it.each([
    ["an object that cannot be made text", '{"toString":1}'],
    ["a deep list", "[".repeat(20_000) + "]".repeat(20_000)],
  ])("refuses a label that is %s", async (_, value) => {
    const { body } = await server.api("POST", "/v1/handles", `{"labels":{"a":${value}}}`);
    expect(body).toMatchObject({ code: "invalid_request", detail: "labels must have text for each value." });
  });
});
