// A handle on an engine of its own, with a clock that the test moves, and machines that beat to it.
import { readBeat } from "../../src/machines/calls.js";
import { openEngine, origin } from "./support.js";

export const named = { project: "p", name: "fleet" };
export const listIds = (count: number) => Array.from({ length: count }, (_, index) => `m${index}`);

export async function openFleet(settings = {}) {
  const time = { nowMs: 1_800_000_000_000 };
  const { database, client } = await openEngine(() => time.nowMs);
  const { token } = await client.run("createHandle", { named, settings: { count: 100_000, ...settings } });
  async function beat(ids: string[], output = "", slowdown = 1) {
    const body = Buffer.from(output);
    for (let at = 0; at < ids.length; at += 100) {
      const arrivals = ids.slice(at, at + 100).map((id) => ({
        ...origin,
        handleId: token.handleId,
        sender: token,
        reading: readBeat(`id=${id}&stream=s`, body, ""),
      }));
      await client.run("ingestDelayedCalls", { handleId: token.handleId, arrivals, slowdown, storesOutput: true });
    }
  }
  const storedBytes = async () =>
    (await database.read((sql) => sql.query("SELECT CAST(sum(octet_length(text) - 2) AS BIGINT) AS n FROM output")))[0]
      .n;
  const glance = () => client.query("readFleet", { ref: named, logs: "none" });
  return { time, database, client, token, beat, storedBytes, glance };
}
