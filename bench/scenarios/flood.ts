import { line, spread } from "../figures.js";
import { freshId } from "../load.js";
import { Waitcond } from "../servers.js";
import { accepted, signalsTo, Wire } from "../wire.js";

const REQUESTS = 100_000;
const FLOODERS = 64;

/** Each bad token differs, and is well formed, so that its signature has to be checked. */
export async function flood(): Promise<void> {
  const server = await Waitcond.start();
  const timesMs: number[] = [];
  for (const handle of await server.create(1)) {
    let sent = 0;
    async function flooder(): Promise<void> {
      const wire = new Wire(server.port);
      while (sent < REQUESTS) {
        const token = handle.token.slice(0, -8) + String(sent++).padStart(8, "0");
        const { status } = await wire.ask(signalsTo({ endpoint: handle.endpoint, token }, false)("vm"));
        if (status !== 401 && status !== 429) throw new Error(`A bad token was answered ${status}.`);
      }
      wire.close();
    }
    async function machine(): Promise<void> {
      while (sent < REQUESTS) {
        const startMs = performance.now();
        accepted(await new Wire(server.port).ask(signalsTo(handle, true)(freshId())));
        timesMs.push(performance.now() - startMs);
      }
    }
    await Promise.all([...Array.from({ length: FLOODERS }, flooder), machine()]);
  }
  if ((await server.stored()) !== timesMs.length) throw new Error("Not every good signal was stored.");
  line("A good signal, among 100,000 bad tokens from its own address", spread(timesMs, " ms"), "", "");
}
