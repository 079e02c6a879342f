// Starts and stops a whole server.
import type { Server } from "node:http";
import { formatUrl } from "../config/addresses.js";
import type { Config } from "../config/config.js";
import { version } from "../config/version.js";
import { createApp } from "../http/app.js";
import { createListener, serve } from "../http/listener.js";
import { Messages } from "../http/messages.js";
import { Site } from "../http/site.js";
import { Keyring } from "../service/keyring.js";
import { logFault, type Log } from "../service/log.js";
import { Service } from "../service/service.js";
import { close, listen } from "./sockets.js";
import { adminKeyOf, leaveUrl, openDatabase } from "./storage.js";
import { TlsListeners } from "./tls.js";

export interface RunningServer {
  /** Where the API is, from this machine. */
  readonly url: string;
  readonly publicUrl: string;
  /** Reads the TLS certificate and key again, if there are any. */
  reload(): void;
  /** Answers waiters, finishes what is being stored, and lets go of everything. */
  stop(): Promise<void>;
}

/** `clock` takes the place of the database's. */
export async function startServer(config: Config, log: Log, clock?: () => number): Promise<RunningServer> {
  const database = await openDatabase(config, log, clock);
  const listeners: Server[] = [];
  const tls = config.tls && new TlsListeners(config.tls, log);
  let service: Service | undefined;

  async function stop(): Promise<void> {
    service?.beginStopping();
    await Promise.all(listeners.map(close));
    await service?.finishStopping();
    await database.close();
  }

  async function open(setting: "listen" | "signalListen", address = config.listen) {
    const messages = new Messages();
    const listener = createListener("path" in address ? undefined : config.tls?.pem, messages);
    listeners.push(listener);
    tls?.add(listener);
    const url = formatUrl(await listen(listener, setting, address), config.tls !== undefined);
    // Such as running out of file descriptors while accepting.
    listener.on("error", (error) => logFault(log, error));
    const begin = (service: Service, site: Site) =>
      serve(
        listener,
        service,
        site,
        messages.fit(createApp(service, site, { signalsOnly: setting === "signalListen", version })),
      );
    return { url, begin };
  }

  try {
    const keyring = await Keyring.open(database, config.secret);
    const adminKey = adminKeyOf(config);
    // The listener for machines comes first, since the public URL may follow from its port.
    const signalsOnly = config.signalListen !== undefined;
    const first = await (signalsOnly ? open("signalListen", config.signalListen) : open("listen"));
    const publicUrl = config.publicUrl ?? first.url;
    const site = new Site(publicUrl, config.trustedProxies);
    service = new Service(database, keyring, log, { ...config, adminKey, publicUrl, version }, clock);
    first.begin(service, site);

    const api = signalsOnly ? await open("listen") : first;
    if (signalsOnly) api.begin(service, site);
    await service.begun;
    leaveUrl(config, api.url);
    return { url: api.url, publicUrl, reload: () => tls?.reload(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
