// How long a good signal takes while its own address floods the server with bad tokens.
import { formatSpread, printRow } from "../figures.js";
import { makeFreshId } from "../load.js";
import { Waitcond } from "../servers.js";
import { requireOk, prepareSignals, Wire, type Target } from "../wire.js";

const REQUESTS = 100_000;
const FLOODERS = 64;
const FLEET = 200;

/** Each bad token differs, and is well formed, so that its signature has to be checked. */
const forge = ({ endpoint, token }: Target, number: number): Target => ({
  endpoint,
  token: token.slice(0, -8) + String(number).padStart(8, "0"),
});

export async function measureFlood(): Promise<void> {
  const server = await Waitcond.start();
  const [handle] = await server.create(1);
  if (handle === undefined) throw new Error("No handle was made.");
  const goodSignal = prepareSignals(handle, true);
  const timesMs: number[] = [];
  let fleetTimesMs: number[] = [];
  let sent = 0;

  const flooder = async () => {
    const wire = new Wire(server.port);
    while (sent < REQUESTS) {
      const { status } = await wire.ask(prepareSignals(forge(handle, sent++), false)("vm"));
      if (status !== 401 && status !== 429) throw new Error(`A bad token was answered ${status}.`);
    }
    wire.close();
  };
  const timeSignal = async () => {
    const startMs = performance.now();
    requireOk(await new Wire(server.port).ask(goodSignal(makeFreshId())));
    return performance.now() - startMs;
  };
  const machine = async () => {
    while (sent < REQUESTS / 2) timesMs.push(await timeSignal());
    fleetTimesMs = await Promise.all(Array.from({ length: FLEET }, timeSignal));
    while (sent < REQUESTS) timesMs.push(await timeSignal());
  };

  await Promise.all([...Array.from({ length: FLOODERS }, flooder), machine()]);
  if ((await server.countSignals()) !== timesMs.length + FLEET) throw new Error("Not every good signal was stored.");
  printRow("A good signal, among 100,000 bad tokens from its own address", formatSpread(timesMs, " ms"), "", "");
  printRow(
    `One of ${FLEET} that connect at once, halfway through that flood`,
    formatSpread(fleetTimesMs, " ms"),
    "",
    "",
  );
}
