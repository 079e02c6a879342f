// A cursor goes into SQL, where the two databases differ in the numbers and text that they take.
import { useServer } from "../support/server.js";

const NUMBERS = [-1, 2 ** 31, 2 ** 53 - 1, -(2 ** 53 - 1), 2 ** 63, 0.5];
const TEXTS = ["a", "\0", "\ud800"];
const positions = [
  ...NUMBERS,
  ...TEXTS,
  ...NUMBERS.flatMap((number) => [
    [number, number],
    [number, "a"],
  ]),
  [1, "\0"],
];

const server = useServer();

beforeAll(async () => {
  await server.create({ name: "a" });
  // Its project has no handles, so nothing is ever delivered.
  await server.ok("PUT", "/v1/webhooks/a?project=empty", { url: server.url });
});

it.each([
  "/v1/handles?",
  "/v1/handles?sort=deadline&",
  "/v1/handles?sort=settled&",
  "/v1/projects?",
  "/v1/handles/a/signals?",
  "/v1/handles/a/events?",
  "/v1/handles/a/events?order=desc&",
  "/v1/rejections?",
  "/v1/keys?",
  "/v1/webhooks?",
  "/v1/webhooks/a/deliveries?project=empty&",
])("%s takes a forged cursor, or refuses it by name", async (path) => {
  const told = new Set();
  for (const position of positions) {
    const cursor = Buffer.from(JSON.stringify(position)).toString("base64url");
    const { status, body } = await server.api("GET", `${path}cursor=${cursor}`);
    told.add(status === 200 ? "taken" : body.detail.split(" ")[0]);
  }
  expect([...told].sort()).toEqual(["cursor", "taken"]);
});
