// Lists that are read in several pieces, and answers that are sent in several slices.
import { once } from "node:events";
import { get } from "node:http";
import { text } from "node:stream/consumers";
import { seriesOf } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { useServer } from "../support/server.js";

const server = useServer();
const SIZE = 250;
const ids = Array.from({ length: SIZE }, (_, index) => `m${String(index).padStart(3, "0")}`);

async function inBatches<Item>(items: Item[], work: (item: Item) => Promise<unknown>) {
  for (let at = 0; at < items.length; at += 50) await Promise.all(items.slice(at, at + 50).map(work));
}

async function readPages(path: string, limit: number) {
  const pages = [];
  for (let cursor = ""; cursor !== null; cursor = pages.at(-1).next)
    pages.push(await server.ok("GET", `${path}&limit=${limit}&cursor=${cursor}`));
  return pages.map(({ items }) => items);
}

beforeAll(async () => {
  const fleet = await server.create({ name: "fleet", count: 999 });
  await inBatches(ids, async (id) => {
    await server.create({ name: `list-${id}` });
    await server.signal(fleet, { status: "SUCCESS", id, log: id.repeat(4000), data: id.repeat(10_000) });
    await server.signal(fleet, { status: id });
  });
});

it.each([
  ["/v1/handles?prefix=list-", SIZE],
  ["/v1/handles/fleet/signals?brief=false", SIZE],
  ["/v1/handles/fleet/signals?brief=true", SIZE],
  ["/v1/handles/fleet/events?order=asc", 2 * SIZE + 1],
  ["/v1/handles/fleet/events?order=desc", 2 * SIZE + 1],
  ["/v1/rejections?handle=fleet", SIZE],
])("%s gives the same items at any limit, in full pages", async (path, count) => {
  const expected = JSON.stringify((await readPages(path, 50)).flat());
  for (const limit of [101, 200, SIZE, 1000]) {
    const pages = await readPages(path, limit);
    const sizes = Array.from({ length: Math.ceil(count / limit) }, (_, page) => Math.min(limit, count - page * limit));
    expect(pages.map((items) => items.length)).toEqual(sizes);
    expect(JSON.stringify(pages.flat()) === expected).toBe(true);
  }
});

const readHeldBytes = async () => seriesOf((await server.api("GET", "/metrics")).text).waitcond_answer_bytes;

/** Gives the answer as soon as its headers have come, and takes no more of it. */
async function begin(path: string) {
  const headers = { authorization: `Bearer ${server.adminKey}` };
  return (await once(get(server.url + path, { headers, agent: false }), "response"))[0];
}

it("holds one copy of the data for callers who do not read, and none once they have left", async () => {
  const answers = await Promise.all(Array.from({ length: 5 }, () => begin("/v1/handles/fleet/data")));
  const length = Number(answers[0].headers["content-length"]);
  expect(Math.round((await readHeldBytes()) / length)).toBe(1);
  expect(JSON.parse(await text(answers.pop()))).toEqual(Object.fromEntries(ids.map((id) => [id, id.repeat(10_000)])));
  for (const answer of answers) answer.destroy();
  await eventually(async () => (await readHeldBytes()) === 0);
});

it("holds one piece of a list for a caller who does not read, and ends it with a cursor at a reset", async () => {
  const answer = await begin("/v1/handles/fleet/signals?limit=1000");
  expect(await eventually(readHeldBytes)).toBeLessThan(2 ** 20);
  const fleet = await server.ok("POST", "/v1/handles/fleet/reset");
  await server.signal(fleet, { status: "SUCCESS", id: "z" });
  const { items, next } = JSON.parse(await text(answer));
  expect(items.map(({ id }) => id)).toEqual(ids.slice(0, items.length));
  expect((await server.read(fleet, `/signals?cursor=${next}`)).items).toMatchObject([{ id: "z" }]);
});
