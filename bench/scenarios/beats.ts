// What beats cost: a fleet at the usual pace, more machines than the server can take, and one that prints a gigabyte.
import { setTimeout as sleep } from "node:timers/promises";
import { BeatingMachines, makeOutput, prepareBeats, USUAL_PACE_SECONDS } from "../beating-machines.js";
import { checkBystanders, startSender, TARGET_MS } from "../bystander/run.js";
import { createDatabase } from "../database.js";
import { requireEqual } from "../failures.js";
import { formatSpread, printMedian, median, printRow } from "../figures.js";
import { options } from "../options.js";
import { Waitcond, type Handle } from "../servers.js";

const MACHINES = options.machines ?? 10_000;
const OVERLOAD_MACHINES = options.machines ?? 20_000;
/** The server would ask each machine for a beat every second. */
const OVERLOAD_LOST_AFTER_SECONDS = 3;
/** Long enough for one handle to reach its bound on output, which takes about seven minutes. */
const FILLING_SECONDS = options.seconds ?? 720;
const SECONDS = options.seconds ?? 120;
/** A run has so many steps, and the database's size is read after each. */
const STEPS = 10;
/** The bystanders' signals take room and time too, so they stop after this step, and the rest shows the beats alone. */
const BYSTANDER_STEPS = 8;
/** By then the bystanders' handle is nearly full. */
const MOST_BYSTANDER_SECONDS = 1800;
const GIGABYTE = 1e9;
const MIB = 2 ** 20;

const formatCount = (count: number) => count.toLocaleString("en");
const nameDatabase = (postgresUrl?: string) => (postgresUrl === undefined ? "" : "PostgreSQL, ");
const findGreatest = (values: readonly number[]) => values.reduce((a, b) => Math.max(a, b), 0);

/** No loss ends the wait, so each one shows in the timeline. */
const buildSettings = (machines: number, lostAfterSeconds: number) => ({
  count: machines,
  max_failures: machines,
  timeout: "1d",
  lost_after: lostAfterSeconds,
});

/** Counts the machines that are lost or were so for a while. A timeline keeps only its handle's last 1,000 losses. */
async function countLost(server: Waitcond, handles: readonly Handle[], beating: BeatingMachines): Promise<number> {
  const get = async <Answer>(path: string) => JSON.parse(await server.call("GET", path)) as Answer;
  const answered = Object.keys(beating.paceSeconds).length;
  let [lost, listed] = [0, 0];
  for (const { name } of handles) {
    const fleet = await get<{ machines: { booting: number; lost: number } }>(`/v1/handles/${name}/fleet`);
    const ids = new Set<string>();
    for (let cursor: string | null = ""; cursor !== null;) {
      const page: { items: { type: string; id: string }[]; next: string | null } = await get(
        `/v1/handles/${name}/events?limit=1000${cursor && `&cursor=${cursor}`}`,
      );
      for (const { type, id } of page.items) if (type === "lost") ids.add(id);
      cursor = page.next;
    }
    lost += Math.max(ids.size, fleet.machines.lost);
    listed += fleet.machines.booting + fleet.machines.lost;
  }
  if (listed < answered) throw new Error(`${answered} machines were answered, and ${listed} are listed.`);
  return lost;
}

/** Gives the function that tells the server's share of one core, and the rate of beats, from now until it is called. */
function startMeter(server: Waitcond, beating: BeatingMachines) {
  const [startMs, cpuSeconds, answered] = [performance.now(), server.readCpuSeconds(), beating.answered];
  return () => {
    const seconds = (performance.now() - startMs) / 1000;
    const percent = ((server.readCpuSeconds() - cpuSeconds) / seconds) * 100;
    return { percent, rate: formatSpread([(beating.answered - answered) / seconds], " beats a second") };
  };
}

function describeBeats({ answered, missed, firstMiss = "", latestMs }: BeatingMachines): string {
  const misses =
    missed === 0 ? "" : `, ${formatCount(missed)} not (${firstMiss.replace(/[\s|]+/g, " ").slice(0, 120)})`;
  return `${formatCount(answered)} beats answered${misses}; sent up to ${formatSpread([latestMs], " ms")} late`;
}

async function measureBeats(handleCount: number, seconds: number, postgresUrl?: string): Promise<void> {
  const server = await Waitcond.start(await createDatabase(postgresUrl));
  const handles = await server.create(handleCount, buildSettings(Math.ceil(MACHINES / handleCount), 60));
  const target = await server.createOne({ name: "bystander", count: 100_000, timeout: "1d" });
  const sender = await startSender({ port: server.port, target });
  const sizesMiB = [await server.database.readMiB()];
  const passSteps = async (steps: number) => {
    for (let step = 0; step < steps; step++) {
      await sleep((seconds * 1000) / STEPS);
      sizesMiB.push(await server.database.readMiB());
    }
  };

  const beating = new BeatingMachines(server.port, handles, MACHINES);
  sender.start();
  const bystanderSeconds = Math.min((seconds * BYSTANDER_STEPS) / STEPS, MOST_BYSTANDER_SECONDS);
  const reporting = sleep(bystanderSeconds * 1000, undefined, { ref: false }).then(sender.stop);
  const readFirstPart = startMeter(server, beating);
  await passSteps(BYSTANDER_STEPS);
  const [first, report] = [readFirstPart(), await reporting];
  const readLastPart = startMeter(server, beating);
  await passSteps(STEPS - BYSTANDER_STEPS);
  const last = readLastPart();
  const lost = await countLost(server, handles, beating);
  await checkBystanders(server, target, report, sender.warmUps);

  const where = handleCount === 1 ? "one handle" : `${formatCount(handleCount)} handles`;
  printMedian(
    `${nameDatabase(postgresUrl)}${formatCount(MACHINES)} machines beat on ${where}: the server's share of one core`,
    `${last.rate} in the last fifth of ${seconds} s; before it, with the bystanders, ${formatSpread([first.percent], "%")}`,
    [last.percent],
    "%",
    { under: 50 },
  );
  printMedian(
    "… the slowest bystander",
    `${formatCount(report.timesMs.length)} bystanders, median ${formatSpread([median(report.timesMs)], " ms")}`,
    [findGreatest(report.timesMs)],
    " ms",
    { under: postgresUrl === undefined ? TARGET_MS.sqlite : TARGET_MS.postgres },
  );
  printMedian(
    "… machines called lost",
    `${describeBeats(beating)}; slowest pace ${beating.slowestPaceSeconds} s`,
    [lost],
    "",
    { most: 0 },
  );
  const growthMiB = (sizesMiB[STEPS] ?? NaN) - (sizesMiB[BYSTANDER_STEPS] ?? NaN);
  printRow(
    "… the database's growth in the last fifth",
    `Every ${seconds / STEPS} s: ${sizesMiB.map((size) => size.toFixed(1)).join(", ")} MiB`,
    `${growthMiB.toFixed(1)} MiB`,
    "",
  );
  printRow("… the server's peak memory", "", formatSpread([server.readPeakMiB()], " MiB"), "");
}

async function measureOverload(postgresUrl?: string): Promise<void> {
  const server = await Waitcond.start(await createDatabase(postgresUrl));
  const handles = await server.create(1, buildSettings(OVERLOAD_MACHINES, OVERLOAD_LOST_AFTER_SECONDS));
  const beating = new BeatingMachines(server.port, handles, OVERLOAD_MACHINES);
  await sleep(USUAL_PACE_SECONDS * 1000);
  const readMeter = startMeter(server, beating);
  const paces: number[] = [];
  while (paces.length < STEPS) {
    await sleep((SECONDS * 1000) / STEPS);
    paces.push(median(Object.values(beating.paceSeconds)));
  }
  const { percent, rate } = readMeter();
  printMedian(
    `${nameDatabase(postgresUrl)}${formatCount(OVERLOAD_MACHINES)} machines beat with a lost_after of ${OVERLOAD_LOST_AFTER_SECONDS} s: machines called lost`,
    describeBeats(beating),
    [await countLost(server, handles, beating)],
    "",
    { most: 0 },
  );
  printRow(
    "… the slowest pace that was given",
    `The median, every ${SECONDS / STEPS} s: ${paces.join(", ")} s; ${rate} on ${formatSpread([percent], "%")} of one core`,
    `${beating.slowestPaceSeconds} s`,
    "",
  );
}

/** The machine sends each beat as soon as the last is answered, whatever pace it is given. */
async function measureGigabyte(postgresUrl?: string): Promise<void> {
  const server = await Waitcond.start(await createDatabase(postgresUrl));
  const handle = await server.createOne({ timeout: "1d" });
  const beat = prepareBeats(server.port, handle, "loud");
  const [idleMiB, emptyMiB] = [server.readPeakMiB(), await server.database.readMiB()];
  const output = makeOutput(MIB);
  const startMs = performance.now();
  const endMs = startMs + (options.seconds ?? Infinity) * 1000;
  let offset = 0;
  for (; offset < GIGABYTE && performance.now() < endMs; offset += MIB)
    requireEqual("The next offset", (await beat(offset, output)).next, offset + MIB);
  const seconds = (performance.now() - startMs) / 1000;

  const readLog = async () =>
    JSON.parse(await server.call("GET", `/v1/handles/${handle.name}/machines/loud/log`)) as {
      text: string;
      dropped: number;
    };
  const { text, dropped } = await readLog();
  requireEqual("The bytes kept and dropped", text.length + dropped, offset);
  requireEqual("Whether what is kept is the output's end", text !== "" && output.endsWith(text), true);
  printRow(
    `${nameDatabase(postgresUrl)}${formatSpread([offset / GIGABYTE], " GB")} from one machine, in beats of 1 MiB: the server's peak memory`,
    `${formatSpread([idleMiB], " MiB")} before; sent in ${formatSpread([seconds], " s")}`,
    formatSpread([server.readPeakMiB()], " MiB"),
    "",
  );
  printRow(
    "… the database's size",
    `${formatSpread([emptyMiB], " MiB")} before; ${formatCount(text.length)} bytes of output are kept`,
    formatSpread([await server.database.readMiB()], " MiB"),
    "",
  );
}

export const beatScenarios: Record<string, (postgresUrl?: string) => Promise<void>> = {
  "one-handle": (postgresUrl) => measureBeats(1, FILLING_SECONDS, postgresUrl),
  "many-handles": (postgresUrl) => measureBeats(Math.ceil(MACHINES / 10), SECONDS, postgresUrl),
  overload: measureOverload,
  gigabyte: measureGigabyte,
};
