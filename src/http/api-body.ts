// Reads the body of a request to the API: all of it, or a refusal. It is not express.raw, which takes a body for empty
// once the caller has closed its side, as it may have while its key was looked up. An empty body means defaults.
import type { IncomingMessage } from "node:http";
import { finished } from "node:stream";
import { gunzipSync } from "node:zlib";
import { invalid, problem, ProblemError } from "../problems/problem.js";
import { tooBusy } from "../service/limits/answer-memory.js";
import type { Pacer } from "../service/limits/pacer.js";
import { MIB, type Reservation } from "../service/limits/request-memory.js";
import { chooseWording, findClient } from "../signals/client.js";
import { parseContentEncoding, SEND_EVERY_BYTE } from "../signals/gzip.js";
import { GrowingBuffer } from "./growing-buffer.js";

const tooLarge = (limitBytes: number) =>
  new ProblemError(problem("too_large", `The body is larger than ${limitBytes / MIB} MiB.`, { hint: "Send less." }));

const brokeOff = () => invalid("The connection ended before the whole request had come.");
const noRoom = () => tooBusy("More large requests are under way than the server can hold.");

function receive(request: IncomingMessage, limitBytes: number, reservation: Reservation): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let kept: GrowingBuffer | undefined = new GrowingBuffer();
    // The rest of a body that is refused flows on unkept, so that its sender gets to read the answer.
    function refuse(error: Error): void {
      kept = undefined;
      reject(error);
    }
    request.on("data", (chunk: Buffer) => {
      if (kept === undefined) return;
      if (kept.length + chunk.length > limitBytes) refuse(tooLarge(limitBytes));
      else if (reservation.add(chunk.length)) kept.add(chunk);
      else refuse(noRoom());
    });
    finished(request, (error) => {
      // A body with no Content-Length ends the request before its first byte, and then breaks the connection.
      if (error || !request.socket.writable || kept === undefined) reject(brokeOff());
      else resolve(kept.bytes);
      kept = undefined;
    });
  });
}

function unpack(bytes: Buffer, limitBytes: number, userAgent: string | undefined): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: limitBytes });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limitBytes);
    throw invalid(
      "Content-Encoding says gzip, but the body is not a whole gzip stream.",
      chooseWording(findClient(userAgent), SEND_EVERY_BYTE),
    );
  }
}

/** A body that may be large is given in a turn of its own, in which it can be parsed. */
export async function readBody(request: IncomingMessage, limitBytes: number, reservation: Reservation, pacer: Pacer) {
  const compression = parseContentEncoding(request.headers["content-encoding"]);
  if (compression === "unknown") throw invalid("Content-Encoding is not gzip.", "Send the body gzipped, or as it is.");
  if (Number(request.headers["content-length"]) > limitBytes) {
    request.resume();
    throw tooLarge(limitBytes);
  }
  const bytes = await receive(request, limitBytes, reservation);
  if (reservation.isLarge || compression !== "none") await pacer.wait();
  if (compression === "none") return bytes;
  const unpacked = unpack(bytes, limitBytes, request.headers["user-agent"]);
  if (!reservation.add(unpacked.length)) throw noRoom();
  return unpacked;
}
