import { eventually, freePort } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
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

it("waitcond webhook test tells how it went, also by its exit code", async () => {
  const server = await startServer();
  const port = await freePort();
  await startReceiver(port, (nth) => (nth === 1 ? 500 : 204));
  await server.ok("PUT", "/v1/webhooks/alerts", { url: `http://127.0.0.1:${port}/hook` });
  const test = (name: string) => runHere(["webhook", "test", name], server.env);

  expect(await test("alerts")).toMatchObject({ code: 1, stdout: "Not delivered: The receiver answered 500.\n" });
  expect(await test("alerts")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Delivered in \d+ ms\.\n$/) });
  expect(await test("nobody")).toMatchObject({ code: 2, stderr: expect.stringContaining("no webhook named nobody") });
});
