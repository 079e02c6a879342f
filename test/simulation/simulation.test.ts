import { newSigningKey } from "../../src/auth/signing-key.js";
import { clientOn } from "../engine/support.js";
import { postgresAt, sqliteAt, sqliteFile } from "../store/support.js";
import { databaseSettings } from "../support/database.js";
import { simulate } from "./world.js";

const firstSeed = Number(process.env.SIMULATION_FIRST_SEED ?? 1);
const seeds = Number(process.env.SIMULATION_SEEDS ?? 12);
const STEPS = 250;

const EVERY_KIND = [
  ...["counted", "late", "duplicate", "progress", "invalid_json", "unexpected_id", "token_revoked"],
  ...["pending", "succeeded", "failed", "timed_out", "cancelled"],
  ...["reopened by start", "reopened by patch", "reopened by put", "reopened by forget"],
  ...["beat", "told to stop", "machine missing", "machine booting", "machine lost", "ended by lost_after"],
];

it(
  `random signals, beats, changes and deadlines come out as the model says (${seeds} seeds from ${firstSeed})`,
  async () => {
    const time = { nowMs: 1_800_000_000_000 };
    const clock = () => time.nowMs;
    const { WAITCOND_DATABASE_URL: url } = await databaseSettings();
    const databases = url
      ? [await postgresAt(url, { clock }), await postgresAt(url, { clock })]
      : [sqliteAt(sqliteFile(), clock)];
    const nodes = databases.map(clientOn);
    await nodes[0].run("addSigningKey", { id: 1, ...newSigningKey(undefined) });
    const seen = new Set();
    for (let seed = firstSeed; seed < firstSeed + seeds; seed++)
      for (const kind of await simulate(nodes, time, seed, STEPS)) seen.add(kind);
    // One seed that is run again need not meet every kind.
    if (seeds > 1) expect(EVERY_KIND.filter((kind) => !seen.has(kind))).toEqual([]);
  },
  seeds * 30_000,
);
