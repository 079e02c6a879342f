// Bodies in chunks of one byte. A server that kept a Buffer for each chunk would outgrow this heap and end.
import { useSpawnedServer } from "../support/server.js";
import { pathOf, sendBytes } from "../support/wire.js";

const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=48" });

const CHUNKS = 400_000;
const dripped = (beginning: string) =>
  `Transfer-Encoding: chunked\r\n\r\n${[...beginning.padEnd(CHUNKS)].map((byte) => `1\r\n${byte}\r\n`).join("")}0\r\n\r\n`;

it("takes a signal in chunks of one byte", async () => {
  const handle = await server.create();
  const answer = await sendBytes(server.url, `POST ${pathOf(handle)} HTTP/1.1\r\nHost: x\r\n${dripped("SUCCESS")}`);
  expect(answer.body.counted).toBe(true);
});

it("takes a call of the API in chunks of one byte", async () => {
  const head = `PUT /v1/handles/dripped HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${server.adminKey}\r\n`;
  await sendBytes(server.url, head + dripped('{"count":7}'));
  expect((await server.read({ name: "dripped" })).count).toBe(7);
});
