// A thread that syncs a backup while it is being written. One large sync at the end would keep the disk busy, and hold up
// the running server's own syncs, for as long as it takes to write the whole file.
import { closeSync, fdatasyncSync, openSync } from "node:fs";
import { workerData } from "node:worker_threads";

const EVERY_MS = 10;

/** `done` holds 0 until the backup has been written. */
const { file, done } = workerData as { file: string; done: Int32Array };

const descriptor = openSync(file, "r+");
while (Atomics.wait(done, 0, 0, EVERY_MS) === "timed-out") fdatasyncSync(descriptor);
closeSync(descriptor);
