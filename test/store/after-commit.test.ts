// Nothing that goes wrong after a commit is taken for a rollback, or leaves a sender without an answer.
import { newSigningKey } from "../../src/auth/signing-key.js";
import { behind, Intake } from "../../src/service/ingest/ingest.js";
import { createLog } from "../../src/service/telemetry/log.js";
import { Metrics } from "../../src/service/telemetry/metrics.js";
import { readSignal } from "../../src/signals/read.js";
import { createHandle } from "../../src/engine/configure.js";
import { Unavailable, type Database } from "../../src/store/database.js";
import { lookAt } from "../../src/engine/reports.js";
import { onSettled } from "../../src/store/settlements.js";
import { addSigningKey } from "../../src/store/signing-keys.js";
import { openStore } from "./support.js";

const named = { project: "p", name: "web" };
const fail = () => {
  throw new Error("Broken.");
};
const quietLog = () => createLog("info", false, { write: () => undefined });
const brokenLog = () => ({ info: fail, warn: fail, error: fail });

let database: Database, token, lost: string[];
beforeEach(async () => {
  database = await openStore();
  await addSigningKey(database, 1, newSigningKey(undefined));
  ({ token } = await createHandle(database, named, { count: 2 }));
  lost = [];
});

const intakeWith = ({ store = database, log = quietLog(), metrics = new Metrics("0") }) =>
  new Intake(store, log, metrics, (cause) => lost.push(cause));

/** Sends them as one batch. With no ids, a second storing would count again. */
async function send(intake: Intake, ...statuses: string[]) {
  const origin = { handleId: token.handleId, sender: token, source: "127.0.0.1", userAgent: null, requestId: "r" };
  const readings = await Promise.all(
    statuses.map((status) => readSignal({ query: `status=${status}`, body: Buffer.alloc(0) })),
  );
  return Promise.all(readings.map((reading) => intake.submit({ ...origin, reading, excerpt: () => "" })));
}

it.each([
  ["every log call", () => ({ log: brokenLog() })],
  ["the log's output", () => ({ log: createLog("info", false, { write: fail }) })],
  ["a metric", () => ({ metrics: { countBatch: fail, countSignal: fail, countRefusal: fail } })],
  ["the listener for settlements", () => onSettled(database, fail)],
  ["a listener for changes", () => database.onChange(fail)],
])("stores a batch once and answers it truly when %s throws", async (_, breakIt) => {
  const answers = await send(intakeWith(breakIt() ?? {}), "SUCCESS", "SUCCESS", "perhaps");
  expect(answers).toMatchObject([{ outcome: "counted" }, { outcome: "counted" }, { code: "invalid_status" }]);
  const tally = await lookAt(database, named, async (_, { handle }) => handle.tally);
  expect(tally).toMatchObject({ received: 2, rejections: 1 });
  expect(lost).toEqual([]);
});

it("answers senders whose batch failed, and takes the next, when the log throws too", async () => {
  const faults = [new Unavailable("Down."), new Error("A bug.")];
  const store = { write: (work) => (faults.length > 0 ? Promise.reject(faults.shift()) : database.write(work)) };
  const intake = intakeWith({ store, log: brokenLog() });
  expect(await send(intake, "SUCCESS")).toMatchObject([{ code: "unavailable" }]);
  expect(await send(intake, "SUCCESS")).toMatchObject([{ code: "internal_error" }]);
  expect(intake.turnAway({ handleId: null, source: "127.0.0.1", requestId: "r" }, behind)).toBe(behind);
  expect(await send(intake, "SUCCESS")).toMatchObject([{ outcome: "counted" }]);
  expect(lost).toEqual(["storage", "fault", "behind"]);
});
