import { OutageReporter } from "../../src/cli/connection/failures.js";
import { ConnectionError } from "../../src/client/index.js";

it("a stopping server's last answer does not pass for its return", async () => {
  const told: string[] = [];
  const outages = new OutageReporter({ warn: ({ text }) => told.push(text) });
  await outages.probe(async () => outages.onRetry(new ConnectionError("No answer", null)));
  expect(told).toEqual([expect.stringContaining("unavailable")]);
  await outages.probe(async () => undefined);
  expect(told.slice(1)).toEqual(["The server is back."]);
});
