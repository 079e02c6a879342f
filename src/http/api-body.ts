// The body of a request to the API: all of it, or a refusal. Not express.raw, which takes a body for empty once the
// caller has closed its side, as it may have while its key was looked up. An empty body means defaults.
import type { IncomingMessage } from "node:http";
import { finished } from "node:stream";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { invalid, problem, ProblemError } from "../problems/problem.js";
import { parseContentEncoding } from "../signals/gzip.js";
import { Gathered } from "./gathered.js";

const tooLarge = (limitBytes: number) =>
  new ProblemError(
    problem("too_large", `The body is larger than ${limitBytes / 2 ** 20} MiB.`, { hint: "Send less." }),
  );

const brokeOff = () => invalid("The connection ended before the whole request had come.");

function receive(request: IncomingMessage, limitBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const kept = new Gathered();
    // The rest of a body that is too large flows on unkept, so that its sender gets to read the answer.
    request.on("data", (chunk: Buffer) => {
      if (kept.length > limitBytes) return;
      kept.add(chunk);
      if (kept.length > limitBytes) reject(tooLarge(limitBytes));
    });
    finished(request, (error) => {
      // A body with no Content-Length ends the request before its first byte, and then breaks the connection.
      if (error || !request.socket.writable) reject(brokeOff());
      else resolve(kept.bytes);
    });
  });
}

export async function readBody(request: IncomingMessage, limitBytes: number): Promise<Buffer> {
  const compression = parseContentEncoding(request.headers["content-encoding"]);
  if (compression === "unknown") throw invalid("Content-Encoding is not gzip.", "Send the body gzipped, or as it is.");
  if (Number(request.headers["content-length"]) > limitBytes) {
    request.resume();
    throw tooLarge(limitBytes);
  }
  const bytes = await receive(request, limitBytes);
  if (compression === "none") return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: limitBytes }).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limitBytes);
    throw invalid(
      "Content-Encoding says gzip, but the body is not a whole gzip stream.",
      "Use --data-binary, since curl -d drops some bytes of a file.",
    );
  });
}
