// The largest and oddest values that the API takes, where a column's type or an index could refuse them.
import { useServer } from "../support/server.js";
import { seeded } from "../support/random.js";

const dice = seeded(1);
const MOST = Number.MAX_SAFE_INTEGER;
const cursorOf = (position: unknown) => Buffer.from(JSON.stringify(position)).toString("base64url");
/** Random, since PostgreSQL compresses an index's entry before it measures it. */
const longest = (from: number, span: number) =>
  Array.from({ length: 255 }, () => String.fromCodePoint(from + Math.floor(span * dice.random()))).join("");

const kinds: [string, number, number][] = [
  ["four-byte characters", 0x20000, 0xa000],
  ["characters that grow when they are composed", 0x1d160, 5],
];

const server = useServer();

it.each(kinds)("counts an expected id of %s", async (_, from, span) => {
  const id = longest(from, span);
  const handle = await server.create({ expect: [id] });
  const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/${encodeURIComponent(id)}`);
  expect((await server.signal(bound, { status: "FAILURE" })).body).toMatchObject({ id, state: "failed" });
});

it.each([...kinds, ["control characters", 0, 32], ["halves of characters", 0xd800, 0x400]])(
  "keeps the longest label of %s",
  async (_, from, span) => {
    const labels = { [longest(from, span)]: longest(from, span) };
    expect((await server.read(await server.create({ labels }))).labels).toEqual(labels);
  },
);

it("takes fractions of a millisecond and the longest keep", async () => {
  const handle = await server.create({ timeout: 600.0004, idle_timeout: 500.0007, keep: MOST });
  expect((await server.signal(handle)).body.state).toBe("succeeded");
});

it("lists from the furthest positions and times", async () => {
  const { name } = await server.create();
  for (const path of [
    `/v1/handles?sort=deadline&cursor=${cursorOf([MOST, MOST])}`,
    `/v1/handles?cursor=${cursorOf([-MOST, -MOST])}`,
    "/v1/handles?label=a%3D%00",
    `/v1/handles/${name}/events?after=${MOST}&timeout=0`,
    `/v1/rejections?cursor=${cursorOf([-MOST, "a"])}&since=99999999999999999999d`,
    "/v1/rejections?since=9999-12-31T23:59:59.9999Z",
  ])
    expect([path, (await server.ok("GET", path)).items]).toEqual([path, []]);
});
