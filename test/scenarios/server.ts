// A server as an engine meets it: behind a proxy, which can answer with errors in its place.
import { createServer, request, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../support/listen.js";
import { eventually } from "../support/processes.js";
import type { Server, SpawnedServer } from "../support/server.js";

const DOWN_MS = 1000;

export async function putBehindProxy(server: Server | SpawnedServer) {
  const open = new Set<ServerResponse>();
  const refusals: number[] = [];
  const proxy = createServer((asked, answer) => {
    const status = refusals.shift();
    if (status !== undefined) return void answer.writeHead(status).end("<html>Try again</html>");
    const { method, headers } = asked;
    const onward = request(server.url + asked.url, { method, headers, agent: false }, (given) => {
      given.on("error", () => answer.destroy()).pipe(answer.writeHead(given.statusCode, given.headers));
    });
    asked.pipe(onward.on("error", () => answer.destroy()));
    open.add(answer);
    answer.on("close", () => {
      open.delete(answer);
      onward.destroy();
    });
  });
  // A connection that the proxy closed for being idle would be an outage that no scenario asked for.
  proxy.keepAliveTimeout = 0;
  const { url } = await listen(proxy);

  return {
    /** The server itself, for the requests of machines and operators. */
    direct: server,
    /** Where the engine must send its requests. */
    url,
    env: { ...server.env, WAITCOND_URL: url },
    async restart() {
      await server.stop();
      await sleep(DOWN_MS);
      await server.launch();
    },
    /** Ends when the engine has had each of these answers. */
    async refuse(statuses: number[]) {
      refusals.push(...statuses);
      for (const answer of open) answer.destroy();
      try {
        await eventually(() => refusals.length === 0, 60_000);
      } finally {
        refusals.length = 0;
      }
    },
  };
}

export type ProxiedServer = Awaited<ReturnType<typeof putBehindProxy>>;
