// What a connection can do to the server, apart from the bodies that it sends.
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer, type Server } from "../support/server.js";
import { openWire, sendBytes } from "../support/wire.js";
import { certify } from "../support/certificates.js";

let server: Server;
beforeAll(async () => {
  server = await startServer({ NODE_OPTIONS: "--max-old-space-size=128" });
});

const pathOf = ({ signal_url }) => new URL(signal_url).pathname;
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

describeWith("openssl")("over TLS", () => {
  it("a sender that closes its side at once gets its answer", async () => {
    const ca = await certify();
    const { file } = await certify(ca, "localhost");
    const { url } = await startServer({ WAITCOND_TLS_CERT: `${file}.pem`, WAITCOND_TLS_KEY: `${file}.key` });
    const socket = connectTls({
      host: "127.0.0.1",
      port: Number(new URL(url).port),
      servername: "localhost",
      ca: ca.cert,
    });
    socket.end(`POST /signal/${"0".repeat(32)} HTTP/1.0\r\n\r\n`);
    expect(await text(socket)).toContain("handle_not_found");
  });
});

// These wait out the real limits, which take over a minute.
(process.env.FUZZ_SECONDS ? it : it.skip)(
  "ends requests that drip and answers that nobody takes, but not a long poll",
  async () => {
    const handle = await server.create();
    const poll = server.read(handle, "/wait?timeout=600");
    const deaf = open().pause();
    const data = await server.create();
    await server.signal(data, { data: "a".repeat(1_000_000) });
    deaf.write(`GET /v1/handles/${data.name}/data HTTP/1.1\r\n${keyed()}\r\n`.repeat(32));

    const beginnings = [
      `POST ${pathOf(handle)} HTTP/1.1\r\nHost: x`,
      `POST ${pathOf(handle)} HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\nok`,
      `PUT /v1/handles/slow HTTP/1.1\r\n${keyed()}Content-Length: 999\r\n\r\n{}`,
    ];
    const answers = beginnings.map(async (beginning) => {
      const { socket, answer } = await openWire(server.url);
      socket.write(beginning);
      const drip = setInterval(() => socket.write(" "), 1000);
      return (await answer.finally(() => clearInterval(drip))).body.cause;
    });
    expect(await Promise.all(answers)).toEqual(["too_slow", "too_slow", "too_slow"]);

    // Node looks twice at a write that is under way, to see whether it moves.
    await server.read(handle, "/wait?timeout=70");
    let takenBytes = 0;
    await once(deaf.on("data", (chunk) => (takenBytes += chunk.length)).resume(), "close");
    expect(takenBytes).toBeLessThan(32_000_000);
    await server.signal(handle);
    expect((await poll).state).toBe("succeeded");
  },
  240_000,
);
