// A receiver of webhooks.
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./listen.js";

/** `answer` gives the status for the nth request, or nothing to leave it hanging. `requests` grows as they come. */
export async function startReceiver(
  where?: Parameters<typeof listen>[1],
  answer: (nth: number) => number | undefined = () => 204,
  headers: OutgoingHttpHeaders = {},
) {
  const requests: { url: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const receiver = createServer(async (request, response) => {
    // A server that is killed leaves its request unfinished.
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const status = answer(requests.push({ url: request.url, headers: request.headers, body }));
    if (status !== undefined) response.writeHead(status, { location: "/elsewhere", ...headers }).end();
  });
  return { requests, ...(await listen(receiver, where)) };
}
