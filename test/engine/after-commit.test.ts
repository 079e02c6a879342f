// Nothing that goes wrong after a commit is taken for a rollback, or leaves a sender without an answer.
import type { EngineClient } from "../../src/service/engine-client.js";
import { behind, SignalQueue } from "../../src/service/ingest/signal-queue.js";
import { createLog } from "../../src/service/telemetry/log.js";
import { Metrics } from "../../src/service/telemetry/metrics.js";
import { Unavailable, type Database } from "../../src/store/database.js";
import { clientOn, openEngine, quietLog, toArrival } from "./support.js";

const named = { project: "p", name: "web" };
const fail = () => {
  throw new Error("Broken.");
};
const brokenLog = () => ({ info: fail, warn: fail, error: fail });

let database: Database, client: EngineClient, token, lost: string[];
beforeEach(async () => {
  ({ database, client } = await openEngine());
  ({ token } = await client.run("createHandle", { named, settings: { count: 2 } }));
  lost = [];
});

const ingestWith = ({ through = client, log = quietLog(), metrics = new Metrics("0") }) =>
  new SignalQueue(through, log, metrics, (cause) => lost.push(cause));

/** Sends them as one batch. With no ids, a second storing would count again. */
async function send(ingest: SignalQueue, ...statuses: string[]) {
  const arrivals = await Promise.all(statuses.map((status) => toArrival(token, `status=${status}`)));
  return Promise.all(arrivals.map((arrival) => ingest.submit(arrival)));
}

it.each([
  ["every log call", () => ({ log: brokenLog() })],
  ["the log's output", () => ({ log: createLog("info", false, { write: fail }) })],
  ["a metric", () => ({ metrics: { countBatch: fail, countSignal: fail, countRefusal: fail } })],
  ["a listener for commits", () => client.onCommit(fail)],
])("stores a batch once and answers it truly when %s throws", async (_, breakIt) => {
  const answers = await send(ingestWith(breakIt() ?? {}), "SUCCESS", "SUCCESS", "perhaps");
  expect(answers).toMatchObject([{ outcome: "counted" }, { outcome: "counted" }, { code: "invalid_status" }]);
  expect((await client.query("readHandle", named)).report.handle.tally).toMatchObject({ received: 2, rejections: 1 });
  expect(lost).toEqual([]);
});

it("answers senders whose batch failed, and takes the next, when the log throws too", async () => {
  const faults = [new Unavailable("Down."), new Error("A bug.")];
  const faulty = { write: (work) => (faults.length > 0 ? Promise.reject(faults.shift()) : database.write(work)) };
  const ingest = ingestWith({ through: clientOn(faulty), log: brokenLog() });
  expect(await send(ingest, "SUCCESS")).toMatchObject([{ code: "unavailable" }]);
  expect(await send(ingest, "SUCCESS")).toMatchObject([{ code: "internal_error" }]);
  expect(ingest.turnAway({ handleId: null, source: "127.0.0.1", requestId: "r" }, behind)).toBe(behind);
  expect(await send(ingest, "SUCCESS")).toMatchObject([{ outcome: "counted" }]);
  expect(lost).toEqual(["storage", "fault", "behind"]);
});
