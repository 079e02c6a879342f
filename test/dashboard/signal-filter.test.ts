import { startServer } from "../support/server.js";

it("lists the signals of one status, which is how a few failures are found among many successes", async () => {
  const server = await startServer();
  const handle = await server.create({ count: 5, max_failures: 5 });
  const sent = { a: "SUCCESS", b: "FAILURE", c: "PROGRESS", d: "FAILURE" };
  for (const [id, status] of Object.entries(sent)) await server.signal(handle, { id, status });
  const list = (query: string) => server.read(handle, `/signals?${query}`);

  const first = await list("status=FAILURE&limit=1");
  expect(first.items).toMatchObject([{ id: "b" }]);
  expect(await list(`status=failure&cursor=${first.next}`)).toMatchObject({ items: [{ id: "d" }], next: null });
  expect((await list("status=FAILURE&id=a")).items).toEqual([]);
});
