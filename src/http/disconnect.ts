// Tells a request that waits when its caller has gone.
import type { IncomingMessage, ServerResponse } from "node:http";

/**
 * The listener keeps half-closed connections, so a caller who has left shows first as the end of its socket. Some
 * callers close their side and still read, and `graceMs` is how long such a one is taken to be there.
 */
export function watchDisconnect({ socket }: IncomingMessage, response: ServerResponse, graceMs = 0): AbortSignal {
  const left = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  // Without a reason, each abort would build a DOMException with its stack.
  const abort = () => left.abort("left");
  const onEnd = graceMs === 0 ? abort : () => (timer = setTimeout(abort, graceMs));
  if (socket.destroyed) abort();
  else if (socket.readableEnded) onEnd();
  socket.once("end", onEnd);
  response.once("close", () => {
    socket.off("end", onEnd);
    clearTimeout(timer);
    abort();
  });
  return left.signal;
}
