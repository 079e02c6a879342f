import { eventually, freePort } from "../support/processes.js";
import { startServer } from "../support/server.js";
import { runHere } from "./in-process.js";

it("waitcond webhook puts one, tells why its delivery fails, and deletes it", async () => {
  const server = await startServer();
  const webhook = async (...args: string[]) => (await runHere(["webhook", ...args], server.env)).stdout;
  const url = `http://127.0.0.1:${await freePort()}/hook`;

  const put = await webhook("put", "alerts", url, "--events", "handle.failed,handle.timed-out");
  const { secret, events } = await server.ok("GET", "/v1/webhooks/alerts");
  expect(events).toEqual(["handle.failed", "handle.timed_out"]);
  expect(put).toContain(secret);
  expect(await webhook("show", "alerts", "--field", "secret")).toBe(`${secret}\n`);
  for (const shown of [await webhook("show", "alerts"), await webhook("list")]) {
    expect(shown).toContain(url);
    expect(shown).not.toContain(secret);
  }

  await server.signal(await server.create({ name: "web" }), { status: "FAILURE" });
  const { last_error } = await eventually(async () => {
    const { items } = await server.ok("GET", "/v1/webhooks/alerts/deliveries");
    return items.find((delivery) => delivery.last_error);
  });
  const deliveries = await webhook("deliveries", "alerts");
  expect(deliveries).toMatch(/handle\.failed +web +pending/);
  expect(deliveries).toContain(last_error);

  expect(await webhook("delete", "alerts")).toBe("Deleted the webhook alerts.\n");
});
