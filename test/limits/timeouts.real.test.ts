// Node keeps these limits by timers that no test can move, so this waits them out. It takes over two minutes, idly.
import { once } from "node:events";
import { connect } from "node:net";
import { useSpawnedServer } from "../support/server.js";
import { openWire, pathOf } from "../support/wire.js";

const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=128" });

const keyed = () => `Host: x\r\nAuthorization: Bearer ${server.adminKey}\r\n`;

it("ends requests that drip and answers that nobody takes, but not a long poll", async () => {
  const handle = await server.create();
  const poll = server.read(handle, "/wait?timeout=600");
  const deaf = connect(Number(new URL(server.url).port), "127.0.0.1")
    .on("error", () => undefined)
    .pause();
  const data = await server.create();
  await server.signal(data, { status: "SUCCESS", data: "a".repeat(1_000_000) });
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
}, 240_000);
