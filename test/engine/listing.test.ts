import { openEngine } from "./support.js";

it("lists a prefix of thousands of names in the same order as one of few", async () => {
  const { client } = await openEngine(() => 1000);
  const wide = Array.from({ length: 2010 }, (_, index) => `web-${index}`);
  for (const name of ["web", ...wide, "WEB-x", "web_x", "web.x"])
    await client.run("createHandle", { named: { project: "p", name }, settings: {} });
  const first = async (prefix: string, sort: "newest" | "deadline") =>
    (await client.query("listHandles", { project: "p", states: [], labels: [], prefix, sort, limit: 2 })).map(
      ({ handle }) => handle.name,
    );
  expect(await first("web-", "newest")).toEqual(["web-2009", "web-2008"]);
  expect(await first("web-2", "newest")).toEqual(["web-2009", "web-2008"]);
  expect(await first("web-", "deadline")).toEqual(["web-0", "web-1"]);
}, 180_000);
