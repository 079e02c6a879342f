// A node dates its outages by the database's clock, which it cannot read while they last.
import { Uptime } from "../../src/service/jobs/uptime.js";
import { openEngine, quietLog } from "./support.js";

const NOW_MS = 1_800_000_000_000;

it.each([
  ["the database's last answer was 4 s on its way", 0, 4000],
  ["the node's clock has been set an hour forward", 3_600_000, 0],
  ["the node's clock has been set an hour back", -3_600_000, 0],
])("dates an outage rightly when %s", async (_, skewMs, delayMs) => {
  let nowMs = NOW_MS;
  const { database, client } = await openEngine(() => nowMs);
  const query = client.query.bind(client);
  client.query = async (...args) => {
    const answer = await query(...args);
    nowMs += delayMs;
    return answer;
  };
  const uptime = new Uptime(client, quietLog(), () => nowMs + skewMs, 0);
  await uptime.begun;
  const failedMs = nowMs;
  uptime.noteOutage("storage");
  await uptime.stop();
  const stored = await database.read((sql) => sql.query("SELECT from_ms, to_ms FROM outages"));
  expect(stored).toEqual([{ from_ms: failedMs, to_ms: failedMs }]);
});
