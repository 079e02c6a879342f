// Programs, folders and ports that a test file uses, and their removal. This is JavaScript, as are programs.js and
// postgres.js, because Node loads them itself to start the PostgreSQL server of a run.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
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

/** Gives the path of a new file in a folder of its own. */
export function scratchFile(name, content) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, content);
  return file;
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

// Ports come from below the range that the kernel hands out, so no connection takes one while its server is down.
// A test file claims a block of them by listening on the first, which keeps every other file and run away.
const [FIRST_PORT, BLOCKS, BLOCK_PORTS] = [10_000, 440, 50];

/** Gives nothing when the port is in use. */
function tryListening(port) {
  const server = createServer();
  return new Promise((resolve) =>
    server.on("error", () => resolve(undefined)).listen(port, "127.0.0.1", () => resolve(server)),
  );
}

/** The first of 49 ports in a row, which are this test file's alone. */
export async function claimPorts() {
  for (let tries = 0; tries < BLOCKS; tries++) {
    const port = FIRST_PORT + BLOCK_PORTS * randomInt(BLOCKS);
    const claim = await tryListening(port);
    if (claim === undefined) continue;
    // It is given up last, once the servers on its ports have stopped.
    cleanups.unshift(() => claim.close());
    return port + 1;
  }
  throw new Error("No block of ports is free on 127.0.0.1.");
}

async function* unusedPorts() {
  for (;;) {
    const first = await claimPorts();
    for (let port = first; port < first + BLOCK_PORTS - 1; port++) {
      const probe = await tryListening(port);
      if (probe !== undefined) yield await new Promise((resolve) => probe.close(() => resolve(port)));
    }
  }
}

const ports = unusedPorts();

export const freePort = async () => (await ports.next()).value;
