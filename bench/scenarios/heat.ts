// Real Heat, which answers before it stores. Its rate is taken where it is best: up to 95% of the signals counted.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { defer, makeScratchFolder } from "../cleanup.js";
import { formatSpread, interleave, printRatio, printRow } from "../figures.js";
import { sendLoad } from "../load.js";
import { Waitcond } from "../servers.js";
import type { Target } from "../wire.js";
import { measureRate } from "./throughput.js";

const SIGNALS = 500;
const ROUNDS = 3;
const LIMIT_MS = 180_000;
const peer = fileURLToPath(new URL("../../../test/peers/heat/heat-peer", import.meta.url));
const ask = (...args: string[]) => execFileSync(peer, args, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });

async function measureHeatRate(folder: string): Promise<number> {
  const condition = JSON.parse(ask("condition", folder, String(SIGNALS), "600")) as Target & { stack_url: string };
  const { token } = JSON.parse(ask("login", folder)) as { token: string };
  const startMs = performance.now();

  async function waitUntilCounted(signals: number): Promise<number> {
    while (performance.now() < startMs + LIMIT_MS) {
      await sleep(100);
      const response = await fetch(`${condition.stack_url}/resources/handle/metadata`, {
        headers: { "x-auth-token": token },
      });
      const counted = Object.keys(((await response.json()) as { metadata: object }).metadata).length;
      if (counted >= signals) return (counted * 1000) / (performance.now() - startMs);
    }
    throw new Error("Heat did not count the signals in time.");
  }

  const port = Number(new URL(condition.endpoint).port);
  await sendLoad({
    port,
    targets: [condition],
    senders: 64,
    keepAlive: false,
    seconds: LIMIT_MS / 1000,
    signals: SIGNALS,
  });
  const rate = await waitUntilCounted(SIGNALS * 0.95);
  // Its stragglers must not run into the next measurement.
  await waitUntilCounted(SIGNALS);
  return rate;
}

export async function measureHeat(): Promise<void> {
  const folder = makeScratchFolder();
  chmodSync(folder, 0o755);
  defer(() => ask("stop", folder));
  ask("start", folder);
  const server = await Waitcond.start();
  const targets = await server.create(1000);
  const rates = await interleave(
    {
      heat: () => measureHeatRate(folder),
      one: () => measureRate(server, false),
      many: () => measureRate(server, false, targets),
    },
    ROUNDS,
  );
  printRow("Heat 19, one handle, a new connection each", formatSpread(rates.heat, "/s"), "", "");
  for (const [handles, values] of [
    ["one handle", rates.one],
    ["1,000 handles", rates.many],
  ] as const) {
    printRatio(
      `Signals to ${handles}, beside Heat`,
      values,
      "/s",
      { name: "Heat", values: rates.heat },
      { least: 100 },
    );
  }
}
