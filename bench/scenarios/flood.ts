import { line, spread } from "../figures.js";
import { freshId } from "../load.js";
import { Waitcond } from "../servers.js";
import { accepted, signalsTo, Wire, type Target } from "../wire.js";

const REQUESTS = 100_000;
const FLOODERS = 64;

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
  let sent = 0;

  const flooder = async () => {
    const wire = new Wire(server.port);
    while (sent < REQUESTS) {
      const { status } = await wire.ask(signalsTo(forged(handle, sent++), false)("vm"));
      if (status !== 401 && status !== 429) throw new Error(`A bad token was answered ${status}.`);
    }
    wire.close();
  };
  const machine = async () => {
    while (sent < REQUESTS) {
      const startMs = performance.now();
      accepted(await new Wire(server.port).ask(goodSignal(freshId())));
      timesMs.push(performance.now() - startMs);
    }
  };

  await Promise.all([...Array.from({ length: FLOODERS }, flooder), machine()]);
  if ((await server.stored()) !== timesMs.length) throw new Error("Not every good signal was stored.");
  line("A good signal, among 100,000 bad tokens from its own address", spread(timesMs, " ms"), "", "");
}
