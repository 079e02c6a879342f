// A reverse proxy on loopback in front of a server of its own, with or without TLS.
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { listen } from "../support/listen.js";
import { freePort } from "../support/processes.js";
import { startServer } from "../support/server.js";

export async function startFront(tls?: { cert: string; key: string }) {
  const front = {
    /** The signals that came, and statuses with which to answer the next results in the server's place. */
    urls: [] as string[],
    statuses: [] as number[],
    /** Every request that came. */
    requests: [] as { url: string; body: Buffer; atMs: number }[],
    /** Gives the seconds that a machine is told to beat at, which the server does not hold it to. */
    pace: undefined as ((url: string) => number) | undefined,
    /** May take a request in the server's place, and then gives something truthy. */
    intercept: undefined as ((url: string, response: http.ServerResponse, body: Buffer) => unknown) | undefined,
  };
  async function serve(request: http.IncomingMessage, response: http.ServerResponse) {
    const { url, method, headers } = request;
    if (!/\/(beat|data)\b/.test(url)) front.urls.push(url);
    const body = await buffer(request);
    front.requests.push({ url, body, atMs: Date.now() });
    if (front.intercept?.(url, response, body)) return;
    const status = url.includes("exit_code") ? front.statuses.shift() : undefined;
    if (status !== undefined) return response.writeHead(status).end("From the proxy");
    const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const path = url.replace(/^http:\/\/[^/]+/, "");
      http
        .request(server.url + path, { method, headers }, resolve)
        .on("error", reject)
        .end(body);
    });
    let text = await buffer(answer);
    if (front.pace !== undefined && url.includes("/beat"))
      text = Buffer.from(text.toString().replace(/"every":[1-9]\d*/, `"every":${front.pace(url)}`));
    response
      .writeHead(answer.statusCode, answer.statusMessage, { ...answer.headers, "content-length": text.length })
      .end(text);
  }
  const listener = (tls ? https.createServer(tls) : http.createServer()).on("request", (request, response) =>
    serve(request, response).catch(() => response.destroy()),
  );
  const { port } = await listen(listener, await freePort());
  const server = await startServer({
    WAITCOND_PUBLIC_URL: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`,
  });
  return Object.assign(front, { server, listener });
}

export type Front = Awaited<ReturnType<typeof startFront>>;
