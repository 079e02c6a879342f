// A planted fault, loaded into a server with --import: the thread named in DYING_THREAD throws once DYING_FILE exists.
import { existsSync } from "node:fs";
import { setInterval } from "node:timers";
import { workerData } from "node:worker_threads";

if (workerData === process.env.DYING_THREAD) {
  setInterval(() => {
    if (existsSync(process.env.DYING_FILE)) throw new Error("Planted.");
  }, 10);
}
