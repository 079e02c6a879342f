// Programs, folders and ports that a test file uses, and their removal. This is JavaScript, as are programs.js and
// postgres.js, because Node loads them itself to start the PostgreSQL server of a run.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const cleanups = [];

/** Runs when the test file is done, last in first out. */
export function onFinish(cleanup) {
  cleanups.push(cleanup);
}

/** Runs every cleanup, and then throws the first error among them. */
export async function finish() {
  const errors = [];
  for (const cleanup of cleanups.splice(0).reverse())
    await Promise.resolve()
      .then(cleanup)
      .catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "waitcond-test-"));
  onFinish(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a program, without the developer's own WAITCOND_ settings. It is killed at the end if it still runs. */
export function start(program, args, { env, cwd, input } = {}) {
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
  const finished = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  onFinish(() => child.kill("SIGKILL"));
  return { child, output, finished };
}

/** Runs a program to its end. It does not block, so a server in this process can answer it. */
export function run(program, args, options) {
  return start(program, args, options).finished;
}

/** Asks again until `probe` gives something truthy without throwing, and returns that. */
export async function eventually(probe, limitMs = 30_000) {
  const endMs = Date.now() + limitMs;
  let cause;
  do {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(10);
  } while (Date.now() < endMs);
  throw new Error(`Still not so after ${limitMs} ms: ${probe}`, { cause });
}

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
