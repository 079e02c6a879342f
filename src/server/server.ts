// Starts and stops a whole server.
import type { Server } from "node:http";
import { formatUrl } from "../config/addresses.js";
import type { Config } from "../config/config.js";
import { version } from "../config/version.js";
import { createApp } from "../http/app.js";
import { Connections } from "../http/connections.js";
import { createListener, serve } from "../http/listener.js";
import { Site } from "../http/site.js";
import { Keyring } from "../service/auth/keyring.js";
import { EngineClient } from "../service/engine-client.js";
import { Service } from "../service/service.js";
import { logFault, type Log } from "../service/telemetry/log.js";
import { shareOpenFiles } from "./open-files.js";
import { close, listen } from "./sockets.js";
import { loadAdminKey, openEngine, writeUrlFile } from "./storage.js";
import { TlsListeners } from "./tls.js";

export interface RunningServer {
  /** Where the API is, from this machine. */
  readonly url: string;
  readonly publicUrl: string;
  /** This is lower than the setting where the limit on open files leaves no room for more. */
  readonly maxWaiters: number;
  /** Resolves with the cause if a thread of the database dies. From then on, whatever needs storage gets a 503. */
  readonly died: Promise<Error>;
  /** Reads the TLS certificate and key again, if there are any. */
  reload(): void;
  /** Answers waiters, finishes what is being stored, and lets go of everything. */
  stop(): Promise<void>;
}

/** What a server takes from the process that it runs in. */
export interface Host {
  /** Takes the place of the database's clock. */
  readonly clock?: () => number;
  readonly openFileLimit?: number;
  readonly countDroppedLines?: () => number;
}

export async function startServer(config: Config, log: Log, host: Host = {}): Promise<RunningServer> {
  const { clock = Date.now, openFileLimit = Infinity, countDroppedLines = () => 0 } = host;
  const { maxWaiters, maxDataWaiters, ...connectionLimits } = shareOpenFiles(openFileLimit, config);
  const engine = await openEngine(config, log, host.clock);
  const listeners: Server[] = [];
  const tls = config.tls && new TlsListeners(config.tls, log);
  let service: Service | undefined;

  async function stop(): Promise<void> {
    service?.beginStopping();
    await Promise.all(listeners.map(close));
    await service?.finishStopping();
    await engine.close();
  }

  async function open(setting: "listen" | "signalListen", address = config.listen) {
    const listener = createListener("path" in address ? undefined : config.tls?.pem);
    listeners.push(listener);
    tls?.add(listener);
    const url = formatUrl(await listen(listener, setting, address), config.tls !== undefined);
    // Accepting can fail, as when the whole system has run out of file descriptors.
    listener.on("error", (error) => logFault(log, error));
    function begin(service: Service, site: Site, connections: Connections): void {
      const app = createApp(service, site, { signalsOnly: setting === "signalListen", version });
      serve(listener, { service, site, connections, app });
    }
    return { url, begin };
  }

  try {
    const client = new EngineClient(engine, log);
    const keyring = await Keyring.open(client, config.secret);
    const aheadMs = (await client.query("readClock", undefined)) - clock();
    const adminKey = loadAdminKey(config);
    // The listener for machines comes first, since the public URL may follow from its port.
    const signalsOnly = config.signalListen !== undefined;
    const first = await (signalsOnly ? open("signalListen", config.signalListen) : open("listen"));
    const publicUrl = config.publicUrl ?? first.url;
    const site = new Site(publicUrl, config.trustedProxies);
    const settings = {
      ...config,
      adminKey,
      publicUrl,
      maxWaiters,
      maxDataWaiters,
      version,
      clock,
      aheadMs,
      countDroppedLines,
    };
    service = new Service(client, keyring, log, settings);
    const connections = new Connections(service, connectionLimits);
    first.begin(service, site, connections);

    const api = signalsOnly ? await open("listen") : first;
    if (signalsOnly) api.begin(service, site, connections);
    await service.uptime.begun;
    writeUrlFile(config, api.url);
    return { url: api.url, publicUrl, maxWaiters, died: engine.died, reload: () => tls?.reload(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
