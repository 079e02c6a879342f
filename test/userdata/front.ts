// A reverse proxy on loopback in front of a server of its own, with or without TLS.
import http from "node:http";
import https from "node:https";
import { listen } from "../support/listen.js";
import { freePort } from "../support/processes.js";
import { startServer } from "../support/server.js";

export async function startFront(tls?: { cert: string; key: string }) {
  /** The requests that came, and statuses with which to answer the next results in the server's place. */
  const front = { urls: [] as string[], statuses: [] as number[] };
  const listener = (tls ? https.createServer(tls) : http.createServer()).on("request", (request, response) => {
    const { url, method, headers } = request;
    front.urls.push(url);
    const status = url.includes("exit_code") ? front.statuses.shift() : undefined;
    if (status !== undefined) return request.resume().on("end", () => response.writeHead(status).end("From the proxy"));
    const forwarded = http.request(server.url + url.replace(/^http:\/\/[^/]+/, ""), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(forwarded.on("error", () => response.destroy()));
  });
  const { port } = await listen(listener, await freePort());
  const server = await startServer({
    WAITCOND_PUBLIC_URL: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`,
  });
  return Object.assign(front, { server, listener });
}

export type Front = Awaited<ReturnType<typeof startFront>>;
