// Opening and closing a listener.
import { once } from "node:events";
import { chmodSync, lstatSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import { connect, type AddressInfo } from "node:net";
import type { Address } from "../config/addresses.js";
import { badSetting } from "../config/settings.js";

/** Node's default of 511 would drop most of a storm of machines. The system lowers this to its own limit. */
const BACKLOG = 65_535;
/** How long requests that are under way may take to end. */
const CLOSING_LIMIT_MS = 5000;
const CLOSING_POLL_MS = 20;

/** A server that was killed leaves its socket's file behind. One that still answers is left alone. */
async function removeIfStale(path: string): Promise<void> {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket() !== true) return;
  const probe = connect(path);
  await once(probe, "connect").then(
    () => probe.destroy(),
    (error: unknown) => (error as NodeJS.ErrnoException).code === "ECONNREFUSED" && rmSync(path),
  );
}

/** Gives the address with the port that was chosen, if it was 0. */
export async function listen(server: Server, setting: string, address: Address): Promise<Address> {
  try {
    if ("path" in address) await removeIfStale(address.path);
    await once(server.listen({ ...address, backlog: BACKLOG }), "listening");
    // The group is how a proxy, which runs as another user, is let in.
    if ("path" in address) chmodSync(address.path, 0o660);
  } catch (error) {
    throw badSetting(
      setting,
      `cannot be listened on (${(error as Error).message}). Choose another address, or stop what uses this one.`,
    );
  }
  return "path" in address ? address : { ...address, port: (server.address() as AddressInfo).port };
}

export async function close(server: Server): Promise<void> {
  if (!server.listening) return;
  // A connection that is kept alive becomes idle only once its request has been answered.
  const sweep = setInterval(() => server.closeIdleConnections(), CLOSING_POLL_MS);
  let limit: NodeJS.Timeout | undefined;
  await new Promise((resolve) => {
    server.close(resolve);
    limit = setTimeout(resolve, CLOSING_LIMIT_MS);
  });
  clearInterval(sweep);
  clearTimeout(limit);
  server.closeAllConnections();
}
