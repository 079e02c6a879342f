// Large and awkward bodies, against a server whose heap is capped: one that outgrows it ends the server.
import { gzipSync } from "node:zlib";
import { ask } from "../support/api.js";
import { useSpawnedServer } from "../support/server.js";
import { openWire, pathOf, sendBytes } from "../support/wire.js";
import { shapes } from "./shapes.js";

const MIB = 1024 * 1024;
/** For all bodies together. */
const HELD_LIMIT_MIB = 128;

const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=256" });

describe("a signal of 1 MiB", () => {
  it.each(Object.entries(shapes))("with %s", async (_, { body, headers, verdict }) => {
    const handle = await server.create();
    const answer = await ask(handle.signal_url, { method: "POST", headers, body: body(MIB) });
    const taken = { counted: "SUCCESS", progress: "PROGRESS" }[answer.body.outcome];
    expect(taken ?? answer.body.code).toBe(verdict);
    expect(answer.text.length).toBeLessThan(2000);
  });
});

it("counts gzipped bodies as they are unpacked, and turns away those that there is no room for", async () => {
  const handle = await server.create();
  const body = gzipSync(JSON.stringify({ status: "PROGRESS", id: "a" }).padEnd(MIB));
  const head = `POST ${pathOf(handle)} HTTP/1.1\r\nHost: x\r\nContent-Encoding: gzip\r\nContent-Length: ${body.length}\r\n\r\n`;
  const request = Buffer.concat([Buffer.from(head), body]);
  const wires = await Promise.all(Array.from({ length: HELD_LIMIT_MIB + 8 }, () => openWire(server.url)));
  // Connections are accepted in order, so the server has them all once it answers on a later one.
  await sendBytes(server.url, "GET /healthz HTTP/1.0\r\n\r\n");

  // Paused, the server finds all the bodies at once, and can finish none before it has read the last.
  process.kill(server.pid(), "SIGSTOP");
  await Promise.all(wires.map(({ socket }) => new Promise((written) => socket.write(request, written))));
  process.kill(server.pid(), "SIGCONT");

  const outcomes = (await Promise.all(wires.map(({ answer }) => answer))).map(({ body }) => body.outcome ?? body.cause);
  expect(new Set(outcomes)).toEqual(new Set(["progress", "behind"]));
  expect(outcomes.filter((outcome) => outcome === "progress").length).toBeLessThanOrEqual(HELD_LIMIT_MIB);
  expect((await sendBytes(server.url, request)).status).toBe(200);
});

describe("the API", () => {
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
