// Whether the dashboard stays usable in Chromium: on a handle with 10,000 machines that beat and report, and on a log
// that comes as fast as the server takes it.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Page } from "playwright-core";
import { makeOutput, prepareBeats, USUAL_PACE_SECONDS } from "../beating-machines.js";
import { defer } from "../cleanup.js";
import { formatSpread, printMedian, printRow } from "../figures.js";
import { options } from "../options.js";
import { adminKey, Waitcond, type Handle } from "../servers.js";

const MACHINES = options.machines ?? 10_000;
const SECONDS = options.seconds ?? 30;
const ROUNDS = 7;
const AT_ONCE = 32;
const BEATS_AT_ONCE = 250;
const STAGES = ["cloud-init", "installing packages", "configuring", "starting the service"];
const FAILING_ONE_IN = 50;
const RESULTS_PER_SECOND = 25;
const BEAT_BYTES = 64 * 1024;
const MIB = 2 ** 20;
/** The browser reaches loopback alone. */
const FLAGS = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

const nameMachine = (number: number) => `node-${number}`;

async function signIn(server: Waitcond): Promise<Page> {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args: FLAGS });
  defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 940 } });
  await page.goto(server.url);
  await page.getByLabel("API key").fill(adminKey);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  return page;
}

/** Gives the milliseconds from each act until what it gives is in the page. */
async function time(page: Page, act: (round: number) => Promise<[selector: string, text: string]>): Promise<number[]> {
  const timesMs = [];
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(700);
    const startedMs = performance.now();
    await page.waitForFunction(
      ([selector, text]) =>
        [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text)),
      await act(round),
    );
    timesMs.push(performance.now() - startedMs);
  }
  return timesMs;
}

/** Leaves the page to itself, and tells how smooth it was and what it holds. */
async function watch(page: Page, server: Waitcond): Promise<void> {
  const cpuSeconds = server.readCpuSeconds();
  const framesMs = await page.evaluate(async (seconds) => {
    const gapsMs = [];
    for (let last = performance.now(), end = last + seconds * 1000; last < end;) {
      await new Promise(requestAnimationFrame);
      gapsMs.push(performance.now() - last);
      last = performance.now();
    }
    return gapsMs.sort((a, b) => a - b);
  }, SECONDS);
  const share = (100 * (server.readCpuSeconds() - cpuSeconds)) / SECONDS;
  const measured = `${formatSpread([framesMs.length / SECONDS])} frames a second, for ${SECONDS} s`;
  printMedian("… the longest frame", measured, framesMs.slice(-1), " ms", { under: 200 });
  const tools = await page.context().newCDPSession(page);
  await tools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await tools.send("Runtime.getHeapUsage");
  const elements = await page.locator("*").count();
  printRow("… the page's heap", `${elements} elements`, formatSpread([usedSize / MIB], " MiB"), "");
  printRow("… the server's share of one core", "With the load", formatSpread([share], "%"), "");
}

/** Repeats `work` until the scenario ends. An error is thrown by the function that this gives. */
function keepDoing(work: (turn: number) => Promise<unknown>, perSecond = Infinity): () => void {
  const state: { isStopped: boolean; error?: Error } = { isStopped: false };
  const running = (async () => {
    for (let turn = 0, startedMs = performance.now(); !state.isStopped; turn++) {
      await work(turn);
      const aheadMs = startedMs + (turn * 1000) / perSecond - performance.now();
      if (aheadMs > 0) await sleep(aheadMs);
    }
  })().catch((error: unknown) => (state.error = error as Error));
  defer(() => ((state.isStopped = true), running));
  return () => {
    if (state.error) throw state.error;
  };
}

async function report({ endpoint, token }: Handle, fields: object): Promise<void> {
  const answer = await fetch(`${endpoint}/${token}`, { method: "POST", body: JSON.stringify(fields) });
  const text = await answer.text();
  if (!answer.ok) throw new Error(text);
}

async function startFleet(server: Waitcond) {
  const ids = Array.from({ length: MACHINES }, (_, number) => nameMachine(number));
  const handle = await server.createOne({
    name: "fleet",
    expect: ids,
    count: MACHINES / 2,
    max_failures: MACHINES,
    timeout: "1d",
  });
  for (const reason of STAGES)
    for (let from = 0; from < MACHINES; from += AT_ONCE)
      await Promise.all(
        ids.slice(from, from + AT_ONCE).map((id) => report(handle, { id, status: "PROGRESS", reason })),
      );
  // The first quarter give their results, and the last few are kept for failures. The others go on beating.
  const beaters = ids
    .slice(MACHINES / 4, -ROUNDS)
    .map((id) => ({ beat: prepareBeats(server.port, handle, id), offset: 0 }));
  let beats = 0;
  async function beatNext(): Promise<void> {
    const beater = beaters[beats++ % beaters.length];
    if (beater) beater.offset = (await beater.beat(beater.offset, makeOutput(200))).next;
  }
  const reportNext = (turn: number) =>
    report(handle, {
      id: nameMachine(turn % (MACHINES / 4)),
      status: turn % FAILING_ONE_IN === 0 ? "FAILURE" : "SUCCESS",
    });
  const startedMs = performance.now();
  const checks = [
    keepDoing(
      () => Promise.all(Array.from({ length: BEATS_AT_ONCE }, beatNext)),
      MACHINES / USUAL_PACE_SECONDS / BEATS_AT_ONCE,
    ),
    keepDoing(reportNext, RESULTS_PER_SECOND),
  ];
  const measureRate = () => (1000 * beats) / (performance.now() - startedMs);
  await sleep(USUAL_PACE_SECONDS * 1000);
  return { handle, checks, measureRate };
}

async function measureFleetPage(): Promise<void> {
  const server = await Waitcond.start();
  const { handle, checks, measureRate } = await startFleet(server);
  const page = await signIn(server);
  await page.goto(`${server.url}/#/handles/fleet`);
  const opening = await time(page, async () => (await page.reload(), ["[role=rowheader]", nameMachine(0)]));
  printMedian(
    `${MACHINES.toLocaleString("en")} machines: the page opens`,
    "From a reload to the first row",
    opening,
    " ms",
    {
      under: 2000,
    },
  );

  const rows = page.getByRole("rowgroup");
  const jumping = await time(page, async (round) => {
    const number = Math.floor((MACHINES * (ROUNDS - round)) / (ROUNDS + 1));
    await rows.evaluate((box, share) => box.scrollTo(0, box.scrollHeight * share), (number - 3) / MACHINES);
    return ["[role=rowheader]", nameMachine(number)];
  });
  printMedian("… a jump in the list", "Until its rows are there", jumping, " ms", { under: 1000 });
  const finding = await time(page, async (round) => {
    await page.getByLabel("Find a machine").fill(nameMachine(MACHINES - 1 - round));
    return ["[role=rowheader]", nameMachine(MACHINES - 1 - round)];
  });
  printMedian("… a search", "With the pause of 250 ms after typing", finding, " ms", { under: 1000 });
  await page.getByLabel("Find a machine").fill("");
  const hearing = await time(page, async (round) => {
    await report(handle, { id: nameMachine(MACHINES - 1 - round), status: "FAILURE", reason: `cause ${round}` });
    return [".trouble", round < 2 ? `cause ${round}` : `${round - 1} failed in other ways`];
  });
  printMedian("… a failure shows", "From its signal", hearing, " ms", { under: 3000 });
  await watch(page, server);
  for (const check of checks) check();
  printRow(
    "… the load",
    `With ${RESULTS_PER_SECOND} results a second`,
    formatSpread([measureRate()], " beats a second"),
    "",
  );
}

async function measureLogPage(): Promise<void> {
  const server = await Waitcond.start();
  const handle = await server.createOne({ name: "noisy", timeout: "1d" });
  const beat = prepareBeats(server.port, handle, "a");
  const output = makeOutput(BEAT_BYTES).replace(/^.{10}/gm, "\u001b[32m$&\u001b[0m");
  let [offset, mark] = [0, ""];
  const startedMs = performance.now();
  const check = keepDoing(async () => (offset = (await beat(offset, `${output}${mark}\n`)).next));
  const page = await signIn(server);
  await page.goto(`${server.url}/#/handles/noisy/machines/a`);
  // By then the page holds all the lines that it keeps.
  await page.getByText("This page keeps the last").waitFor({ timeout: 120_000 });

  const hearing = await time(page, (round) => Promise.resolve([".log", (mark = `mark ${round}`)]));
  const rate = formatSpread([offset / MIB / ((performance.now() - startedMs) / 1000)], " MiB a second");
  printMedian("A log at full pace: a line shows", `The machine sends ${rate}`, hearing, " ms", { under: 1000 });
  await watch(page, server);
  const finding = await time(page, async (round) => {
    const sought = output.split("\n")[(round + 3) * 50]?.slice(-12) ?? "";
    await page.getByLabel("Search the output").fill(sought);
    return [".chosen mark", sought];
  });
  printMedian("… a search", "Until the match is shown", finding, " ms", { under: 500 });
  check();
}

export const dashboardScenarios = { "dashboard/fleet": measureFleetPage, "dashboard/log": measureLogPage };
