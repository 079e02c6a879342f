// What a scenario starts or makes is undone when it ends, however it ends.
import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A process that has not ended so long after SIGTERM is killed. */
const GRACE_MS = 15_000;

const steps: (() => unknown)[] = [];

/** The step runs when the scenario ends, last in first out. */
export function defer(step: () => unknown): void {
  steps.push(step);
}

export async function cleanUp(): Promise<void> {
  for (const step of steps.splice(0).reverse()) {
    try {
      await step();
    } catch (error) {
      console.error("A step of the clean-up failed:", error);
    }
  }
}

export function makeScratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "waitcond-bench-"));
  defer(() => rmSync(folder, { recursive: true }));
  return folder;
}

export interface Started {
  readonly child: ChildProcess;
  readonly exited: Promise<unknown>;
  readonly stop: () => Promise<void>;
}

export function startProgram(program: string, args: string[], options: SpawnOptions): Started {
  const child = spawn(program, args, options);
  const exited = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill();
    const killing = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
    await exited.finally(() => clearTimeout(killing));
  }
  defer(stop);
  return { child, exited, stop };
}

export const startNode = (args: string[], options: SpawnOptions) => startProgram(process.execPath, args, options);
