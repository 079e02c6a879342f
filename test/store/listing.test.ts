import { newSigningKey } from "../../src/auth/signing-key.js";
import { createHandle } from "../../src/engine/configure.js";
import { listHandles } from "../../src/store/listing.js";
import { addSigningKey } from "../../src/store/signing-keys.js";
import { openStore } from "./support.js";

it("lists a prefix of thousands of names in the same order as one of few", async () => {
  const database = await openStore(() => 1000);
  await addSigningKey(database, 1, newSigningKey(undefined));
  const wide = Array.from({ length: 2010 }, (_, index) => `web-${index}`);
  for (const name of ["web", ...wide, "WEB-x", "web_x", "web.x"])
    await createHandle(database, { project: "p", name }, {});
  const first = async (prefix: string, sort: "newest" | "deadline") =>
    (await listHandles(database, { project: "p", states: [], labels: [], prefix, sort, limit: 2 })).map(
      ({ handle }) => handle.name,
    );
  expect(await first("web-", "newest")).toEqual(["web-2009", "web-2008"]);
  expect(await first("web-2", "newest")).toEqual(["web-2009", "web-2008"]);
  expect(await first("web-", "deadline")).toEqual(["web-0", "web-1"]);
}, 180_000);
