// One machine's part of the timeline, and what the timeline says of a change of settings.
import { handlePath } from "../support/api.js";
import { useServer } from "../support/server.js";

const server = useServer();
const list = async (handle, query: string) => (await server.read(handle, `/events?${query}`)).items;

describe("the events of one id", () => {
  it("are of every kind that concerns it, and no other's", async () => {
    await server.signal(await server.create({ name: "db" }), { status: "SUCCESS", id: "b", data: 1 });
    const handle = await server.create({ expect: ["a", "b"], reads: ["db"], timeout: "2h" });
    const a = await server.ok("PUT", handlePath(handle, "/tokens/a"));
    await server.signal(a, { status: "PROGRESS" });
    await server.signal(a, "{");
    await server.readData(a, "db?id=b");
    await server.beat(a, "");
    await server.signal(handle, { status: "SUCCESS", id: "b" });
    await server.clock.advance(600);
    await server.signal(a);
    await server.ok("DELETE", handlePath(handle, "/signals/a"));
    const types = async (id: string) => (await list(handle, `id=${id}`)).map(({ type }) => type);
    expect(await types("A")).toEqual(["progress", "rejected", "read", "lost", "signal", "forgotten"]);
    expect(await types("b")).toEqual(["signal"]);
    expect(await types("c")).toEqual([]);
  });

  it.each(["asc", "desc"])("come in full pages, in %s order", async (order) => {
    const handle = await server.create();
    for (let step = 0; step < 5; step++)
      for (const id of ["web", "WEB", "db"]) await server.signal(handle, { status: "PROGRESS", id, reason: `${step}` });
    const pages = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await server.read(handle, `/events?id=web&limit=2&order=${order}&cursor=${cursor}`);
      pages.push(page.items.map(({ reason }) => reason).join(""));
      cursor = page.next;
    }
    expect(pages).toEqual(order === "asc" ? ["01", "23", "4"] : ["43", "21", "0"]);
  });

  it("include those from before expect spelled it otherwise", async () => {
    const handle = await server.create({ count: 2 });
    await server.signal(handle, { status: "PROGRESS", id: "web" });
    await server.ok("PATCH", handlePath(handle), { expect: ["Web", "db"] });
    await server.signal(handle, { status: "SUCCESS", id: "web" });
    expect((await list(handle, "id=WEB")).map(({ id }) => id)).toEqual(["web", "Web"]);
  });

  it("can be waited for, past another machine's", async () => {
    const handle = await server.create({ count: 3 });
    const waiting = list(handle, "id=a&timeout=30");
    await server.untilParked(1);
    for (const id of ["b", "a"]) await server.signal(handle, { status: "SUCCESS", id });
    expect(await waiting).toMatchObject([{ id: "a" }]);
  });
});

it.each(["", "?reset=true"])("an update%s gives the new values in short", async (query) => {
  const handle = await server.create({ strict: true, idle_timeout: 60 });
  const expected = Array.from({ length: 5000 }, (_, index) => `web-${index}`);
  const labels = { note: "x".repeat(200) };
  await server.ok("PATCH", handlePath(handle, query), {
    timeout: 900,
    expect: expected,
    strict: false,
    idle_timeout: null,
    labels,
  });
  expect((await list(handle, "")).find(({ type }) => type === "updated").values).toEqual({
    count: "5,000",
    timeout: "15m",
    expect: "5,000 ids",
    idle_timeout: null,
    strict: "no",
    labels: `note=${"x".repeat(112)}...`,
  });
  expect((await server.cli(["events", handle.name])).stdout).toContain("timeout to 15m, ");
});
