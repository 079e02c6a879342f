import { line, spread } from "../figures.js";
import { freshId } from "../load.js";
import { Waitcond } from "../servers.js";
import { accepted, signalsTo, Wire, type Target } from "../wire.js";

const REQUESTS = 100_000;
const FLOODERS = 64;
const FLEET = 200;

/** Each bad token differs, and is well formed, so that its signature has to be checked. */
const forged = ({ endpoint, token }: Target, number: number): Target => ({
  endpoint,
  token: token.slice(0, -8) + String(number).padStart(8, "0"),
});

export async function flood(): Promise<void> {
  const server = await Waitcond.start();
  const [handle] = await server.create(1);
  if (handle === undefined) throw new Error("No handle was made.");
  const goodSignal = signalsTo(handle, true);
  const timesMs: number[] = [];
  let fleetTimesMs: number[] = [];
  let sent = 0;

  const flooder = async () => {
    const wire = new Wire(server.port);
    while (sent < REQUESTS) {
      const { status } = await wire.ask(signalsTo(forged(handle, sent++), false)("vm"));
      if (status !== 401 && status !== 429) throw new Error(`A bad token was answered ${status}.`);
    }
    wire.close();
  };
  const timeSignal = async () => {
    const startMs = performance.now();
    accepted(await new Wire(server.port).ask(goodSignal(freshId())));
    return performance.now() - startMs;
  };
  const machine = async () => {
    while (sent < REQUESTS / 2) timesMs.push(await timeSignal());
    fleetTimesMs = await Promise.all(Array.from({ length: FLEET }, timeSignal));
    while (sent < REQUESTS) timesMs.push(await timeSignal());
  };

  await Promise.all([...Array.from({ length: FLOODERS }, flooder), machine()]);
  if ((await server.stored()) !== timesMs.length + FLEET) throw new Error("Not every good signal was stored.");
  line("A good signal, among 100,000 bad tokens from its own address", spread(timesMs, " ms"), "", "");
  line(`One of ${FLEET} that connect at once, halfway through that flood`, spread(fleetTimesMs, " ms"), "", "");
}
