// Heavy work that grows with the number of signals on a handle.
import { requireEqual } from "../failures.js";
import { copyHandles, copySignal, makeSeededId } from "../seed.js";
import type { HandleView, Waitcond } from "../servers.js";
import { getAtOnce, parseAlike, parseReply, timeRequest, type HeavyWork, type Page } from "./work.js";

const SIGNALS = 100_000;
const EXPECTED = 10_000;
const LISTED = 50;
const READERS = 20;
const DATA = "10.0.0.5";
/** They sort after every other id, so a scan comes to them last. */
const FAILED_IDS = ["z-1", "z-2"];
const STILL_MS = 2000;

const listSeededIds = (count: number) => Array.from({ length: count }, (_, number) => makeSeededId(number));

async function createFleet(server: Waitcond, settings: object): Promise<void> {
  await server.createOne({ name: "fleet", timeout: "1d", ...settings });
  await server.signal("fleet", { id: makeSeededId(0), reason: "Configuration complete", data: DATA });
}

/** Makes the pending handle `fleet` with 100,000 signals, of which two are failures. */
async function seedFullFleet(server: Waitcond): Promise<void> {
  await createFleet(server, { count: SIGNALS, max_failures: 10 });
  await server.seed((database) => copySignal(database, "fleet", SIGNALS - FAILED_IDS.length - 1));
  for (const id of FAILED_IDS) await server.signal("fleet", { id, status: "FAILURE", data: DATA });
  const { state, received, failures } = await server.show("fleet");
  requireEqual("The seeded handle's state and signals", [state, received + failures], ["pending", SIGNALS]);
}

/** A server may delete signals after it has answered. It is taken to have done when their number stands still. */
function waitForPurge(server: Waitcond): Promise<void> {
  let before = NaN;
  return server.waitUntil(async () => {
    const stored = await server.queryNumber("SELECT count(*) FROM signals WHERE id LIKE 'vm-%'");
    const isStill = stored === before;
    before = stored;
    return isStill;
  }, STILL_MS);
}

async function readDataIds(server: Waitcond): Promise<string[]> {
  return Object.keys(JSON.parse(await server.call("GET", "/v1/handles/fleet/data")) as object).sort();
}

export const nearlyFullList: HeavyWork = {
  title: "a list of 50 handles that each miss the last of 10,000 ids",
  async prepare(server) {
    await createFleet(server, { expect: listSeededIds(EXPECTED) });
    await server.seed((database) => copySignal(database, "fleet", EXPECTED - 3));
    // The last signal is a real one, so that the handle is copied as the server leaves it.
    await server.signal("fleet", { id: makeSeededId(EXPECTED - 2) });
    await server.seed((database) => copyHandles(database, ["fleet"], LISTED - 1));
    return {
      async run() {
        const { ms, reply } = await timeRequest(() => server.send("GET", `/v1/handles?limit=${LISTED}`));
        return {
          timesMs: { "the list": ms },
          check() {
            const { items } = parseReply(reply) as Page<HandleView>;
            const naming = items.filter(({ reason }) => reason.includes(`missing ${makeSeededId(EXPECTED - 1)}`));
            requireEqual("The handles whose reason names the missing id", naming.length, LISTED);
          },
        };
      },
    };
  },
};

export const results: HeavyWork = {
  title: "20 `result?id=` at once on 100,000 signals",
  async prepare(server) {
    await seedFullFleet(server);
    // These ids are of one length, and so the answers are too.
    const ids = listSeededIds(READERS);
    return {
      async run() {
        const replies = await getAtOnce(
          server,
          ids.map((id) => `/v1/handles/fleet/result?id=${id}`),
        );
        return {
          check() {
            const { signal, data } = parseAlike(replies) as { signal: { id: string }; data: object };
            requireEqual("The id of the result", signal.id, ids[0]);
            requireEqual("The ids with data", Object.values(data).filter((value) => value === DATA).length, SIGNALS);
          },
        };
      },
    };
  },
};

export const failureFilter: HeavyWork = {
  title: "`signals?status=FAILURE&limit=2` on 100,000 signals",
  async prepare(server) {
    await seedFullFleet(server);
    return {
      async run() {
        const { ms, reply } = await timeRequest(() =>
          server.send("GET", "/v1/handles/fleet/signals?status=FAILURE&limit=2"),
        );
        const listIds = () => (parseReply(reply) as Page<{ id: string }>).items.map(({ id }) => id);
        return { timesMs: { "the list": ms }, check: () => requireEqual("The failures listed", listIds(), FAILED_IDS) };
      },
    };
  },
};

/** Work that drops all of the full fleet's signals but those of the `kept` ids. `expected` is in the answer. */
function defineDropping(
  title: string,
  request: { method: string; path: string; body: object },
  kept: readonly string[],
  expected: Pick<HandleView, "state" | "generation">,
): HeavyWork {
  return {
    title,
    async prepare(server) {
      await seedFullFleet(server);
      return {
        async run() {
          const reply = await server.send(request.method, request.path, { body: JSON.stringify(request.body) });
          return {
            aftermath: () => waitForPurge(server),
            async check() {
              const { state, generation, received } = parseReply(reply) as HandleView;
              requireEqual("The handle", { state, generation, received }, { ...expected, received: kept.length });
              requireEqual("The ids that stayed", await readDataIds(server), kept.toSorted());
            },
          };
        },
      };
    },
  };
}

const expect = listSeededIds(EXPECTED);

export const newExpect = defineDropping(
  "an `expect` of 10,000 is put onto 100,000 signals",
  { method: "PATCH", path: "/v1/handles/fleet", body: { expect, count: null } },
  expect,
  { state: "succeeded", generation: 1 },
);

export const reset = defineDropping(
  "a reset of 100,000 signals",
  { method: "POST", path: "/v1/handles/fleet/reset", body: {} },
  [],
  { state: "pending", generation: 2 },
);
