import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const steps: (() => unknown)[] = [];

/** Runs when the scenario ends, last in first out. */
export function defer(step: () => unknown): void {
  steps.push(step);
}

export async function cleanUp(): Promise<void> {
  for (const step of steps.splice(0).reverse()) await step();
}

export function makeScratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "waitcond-bench-"));
  defer(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function startNode(args: string[], options: SpawnOptions): { child: ChildProcess; stop: () => Promise<void> } {
  const child = spawn(process.execPath, args, options);
  const exited = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill();
    await exited;
  }
  defer(stop);
  return { child, stop };
}
