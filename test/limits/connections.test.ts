// What a connection can do to the server, apart from the bodies that it sends.
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { useSpawnedServer } from "../support/server.js";
import { pathOf, sendBytes } from "../support/wire.js";

const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=128" });

const open = () => connect(Number(new URL(server.url).port), "127.0.0.1").on("error", () => undefined);
const keyed = () => `Host: x\r\nAuthorization: Bearer ${server.adminKey}\r\n`;

describe("requests sent without waiting for their answers", () => {
  it("are all answered, up to the limit", async () => {
    const handle = await server.create({ count: 99 });
    const signal = `POST ${pathOf(handle)} HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nok`;
    const answers = await text(open().end(`${signal}GET /healthz HTTP/1.1\r\n\r\n`.repeat(16)));
    expect(answers.match(/^HTTP\/1\.1 200 /gm)).toHaveLength(32);
    expect((await server.read(handle)).received).toBe(16);
  });

  it("lose their connection past it, with one line in the log", async () => {
    const socket = open().resume();
    socket.write("GET /openapi.json HTTP/1.1\r\n\r\n".repeat(2000));
    const cuts = () => server.logged("signal_rejected").filter(({ cause }) => cause === "pipelined");
    await eventually(() => socket.destroyed && cuts().length > 0);
    expect(cuts()).toHaveLength(1);
  });
});

it("refuses CONNECT, on the record of its handle", async () => {
  const handle = await server.create();
  const answer = await sendBytes(server.url, `CONNECT ${pathOf(handle)} HTTP/1.1\r\nHost: x\r\n\r\n`);
  expect(answer.body.code).toBe("bad_http");
  expect((await server.read(handle)).rejections).toBe(1);
});

it("reads a header that comes after thousands of others", async () => {
  const headers = `Host: x\r\n${"a:\r\n".repeat(2500)}Content-Encoding: br\r\nContent-Length: 2\r\n`;
  const answer = await sendBytes(server.url, `POST ${pathOf(await server.create())} HTTP/1.1\r\n${headers}\r\nok`);
  expect(answer.body.code).toBe("unreadable_body");
});

it.each(["disk full", "défaut"])("says how to put %s into a URL", async (reason) => {
  const line = `POST ${pathOf(await server.create())}?status=FAILURE&reason=${reason} HTTP/1.1`;
  const { body } = await sendBytes(server.url, `${line}\r\nHost: x\r\n\r\n`);
  expect(body).toMatchObject({ code: "bad_http", hint: expect.stringContaining("%20") });
});

it("tells a caller of the API that its body is broken, and does nothing", async () => {
  const bytes = `PUT /v1/handles/broken HTTP/1.1\r\n${keyed()}Transfer-Encoding: chunked\r\n\r\n{"count":5}`;
  expect((await sendBytes(server.url, bytes)).body).toMatchObject({ code: "bad_http", cause: "syntax" });
  expect((await server.api("GET", "/v1/handles/broken")).status).toBe(404);
});

it("limits a flood without a good token, and never a good token from the same address", async () => {
  const handle = await server.create();
  await eventually(async () => {
    const answers = await Promise.all(Array.from({ length: 50 }, () => ask(handle.endpoint, { method: "POST" })));
    return answers.some(({ body }) => body.code === "rate_limited");
  });
  expect((await server.signal(handle)).body.counted).toBe(true);
});
