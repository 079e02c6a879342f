// Whether any signal is lost when 10,000 machines connect at once.
import { formatSpread, printMedian } from "../figures.js";
import { makeFreshId } from "../load.js";
import { options } from "../options.js";
import { Waitcond } from "../servers.js";
import { prepareSignals, Wire } from "../wire.js";

const MACHINES = 10_000;
const STORMS = options.runs ?? 5;

/** Each storm meets a server that has only just started. */
export async function measureStorm(): Promise<void> {
  const seconds = [];
  let lost = 0;
  for (let round = 0; round < STORMS; round++) {
    const server = await Waitcond.start();
    const requests = (await server.create(1, { count: MACHINES })).flatMap((handle) =>
      Array.from({ length: MACHINES }, makeFreshId).map(prepareSignals(handle, true)),
    );
    const startMs = performance.now();
    const replies = await Promise.allSettled(requests.map((request) => new Wire(server.port).ask(request)));
    seconds.push((performance.now() - startMs) / 1000);
    const counted = replies.filter(
      (reply) => reply.status === "fulfilled" && reply.value.body.includes('"counted":true'),
    );
    lost += MACHINES - Math.min(counted.length, await server.countSignals());
    await server.stop();
  }
  printMedian(
    "Refused, reset or lost, of 10,000 connections opened at once",
    `All answered in ${formatSpread(seconds, " s")}`,
    [lost],
    "",
    { most: 0 },
  );
}
