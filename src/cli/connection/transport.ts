// Requests through node:http, since loading fetch would double the time that a command takes to start.
import type { IncomingMessage } from "node:http";
import type { Transport } from "../../client/index.js";

interface Options {
  socketPath?: string;
  /** Told the time in each answer's Date header. */
  onDate: (ms: number) => void;
}

export function nodeTransport({ socketPath, onDate }: Options): Transport {
  return async (url, { method, headers, body, signal }) => {
    // Unlike an import, this leaves the module's lazy parts unloaded.
    const { request } = process.getBuiltinModule(url.startsWith("https:") ? "node:https" : "node:http");
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, signal, socketPath }, resolve).on("error", reject).end(body);
    });
    if (response.headers.date !== undefined) onDate(Date.parse(response.headers.date));
    return {
      status: response.statusCode ?? 0,
      headers: { get: (name) => response.headersDistinct[name]?.[0] ?? null },
      text: async () => (await response.setEncoding("utf8").toArray()).join(""),
    };
  };
}
