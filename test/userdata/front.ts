// A reverse proxy on loopback in front of a server of its own, with or without TLS, and the CAs for it.
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { onFinish, run, scratchFolder } from "../support/processes.js";
import { startServer } from "../support/server.js";

export interface Certificate {
  cert: string;
  key: string;
  file: string;
}

/** A CA, or with `host` a server's certificate. */
export async function certify(issuer?: Certificate, host?: string): Promise<Certificate> {
  const file = join(scratchFolder(), "certificate");
  const { code, stderr } = await run("openssl", [
    ..."req -x509 -newkey rsa:2048 -nodes -days 2".split(" "),
    ...["-subj", host ? "/CN=server" : issuer ? "/CN=Test issuing CA" : "/CN=Test CA"],
    ...["-out", `${file}.pem`, "-keyout", `${file}.key`],
    ...(issuer ? ["-CA", `${issuer.file}.pem`, "-CAkey", `${issuer.file}.key`] : []),
    ...(host ? ["-addext", `subjectAltName=DNS:${host}`, "-addext", "basicConstraints=CA:FALSE"] : []),
  ]);
  if (code !== 0) throw new Error(stderr);
  return { cert: readFileSync(`${file}.pem`, "utf8"), key: readFileSync(`${file}.key`, "utf8"), file };
}

export async function startFront(tls?: { cert: string; key: string }) {
  /** The requests that came, and statuses with which to answer the next results in the server's place. */
  const front = { urls: [] as string[], statuses: [] as number[] };
  const listener = (tls ? https.createServer(tls) : http.createServer()).on("request", (request, response) => {
    const { url, method, headers } = request;
    front.urls.push(url);
    const status = url.includes("exit_code") ? front.statuses.shift() : undefined;
    if (status !== undefined) return request.resume().on("end", () => response.writeHead(status).end("From the proxy"));
    const forwarded = http.request(server.url + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(forwarded.on("error", () => response.destroy()));
  });
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  onFinish(() => listener.close().closeAllConnections());
  const { port } = listener.address() as { port: number };
  const server = await startServer({
    WAITCOND_PUBLIC_URL: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`,
  });
  return Object.assign(front, { server, listener });
}

export type Front = Awaited<ReturnType<typeof startFront>>;
