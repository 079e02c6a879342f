import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const cleanups: (() => unknown)[] = [];

/** Runs when the test file is done, last in first out. */
export function onFinish(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
}, 120_000);

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "waitcond-test-"));
  onFinish(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string | Buffer;
}

/** Starts a program, without the developer's own WAITCOND_ settings. It is killed at the end if it still runs. */
export function start(program: string, args: string[], { env, cwd, input }: Options = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("WAITCOND_"));
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), no_proxy: "127.0.0.1,localhost", ...env },
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  // A program may exit without reading its input.
  child.stdin.on("error", () => undefined).end(input);
  const finished = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  onFinish(() => child.kill("SIGKILL"));
  return { child, output, finished };
}

/** Runs a program to its end. It does not block, so a server in this process can answer it. */
export function run(program: string, args: string[], options?: Options) {
  return start(program, args, options).finished;
}

/** Asks again until `probe` gives something truthy without throwing, and returns that. */
export async function eventually<T>(probe: () => T | Promise<T>, limitMs = 30_000): Promise<NonNullable<T>> {
  const endMs = Date.now() + limitMs;
  let cause: unknown;
  do {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  } while (Date.now() < endMs);
  throw new Error(`Still not so after ${limitMs} ms: ${probe}`, { cause });
}

export async function freePort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}
