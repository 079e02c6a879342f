// Sends what an operation of the API has answered. A large answer goes out a slice at a time, each when the caller has
// taken the last and signals have had their turn, and counts against the bound on answers until then.
import type { ServerResponse } from "node:http";
import { encodeJson, JsonStream, toBytes } from "../service/api/json.js";
import type { Lease } from "../service/limits/answer-memory.js";
import type { Service } from "../service/service.js";
import { buildHeaders, JSON_TYPE, send, TEXT_TYPE } from "./answer.js";

/** The system takes an answer of up to this size at once. */
const SMALL_ANSWER_BYTES = 64 * 1024;
const SLICE_BYTES = 256 * 1024;
const NEWLINE = Buffer.from("\n");

export interface Exchange {
  readonly service: Service;
  readonly response: ServerResponse;
  readonly requestId: string;
  readonly lease: Lease;
  /** A request that has changed something is told so, however short memory is. */
  readonly mayRefuse: boolean;
}

function awaitDrain(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      response.off("drain", end).off("close", end);
      resolve();
    };
    response.on("drain", end).on("close", end);
  });
}

async function writeChunks({ service, response, lease }: Exchange, chunks: readonly Uint8Array[]): Promise<void> {
  let unpacedBytes = 0;
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length && !response.destroyed; at += SLICE_BYTES) {
      if (unpacedBytes >= SLICE_BYTES) {
        await awaitTurn();
        unpacedBytes = 0;
      }
      const slice = chunk.subarray(at, at + SLICE_BYTES);
      response.write(slice);
      unpacedBytes += slice.length;
    }
  }
  await awaitTurn();

  async function awaitTurn(): Promise<void> {
    if (response.writableNeedDrain)
      await service.memory.answers.awaitCaller(lease, awaitDrain(response), () => response.destroy());
    await service.pacer.wait();
  }
}

function writeHead(
  { service, response, requestId, lease, mayRefuse }: Exchange,
  type: string,
  chunks: readonly Uint8Array[],
  length?: number,
) {
  lease.hold(chunks);
  if (mayRefuse) service.memory.answers.requireRoom();
  else service.memory.answers.makeRoom(0);
  const headers = buildHeaders(type, length ?? 0, requestId);
  // Without a length, the answer is sent in chunks.
  if (length === undefined) delete headers["Content-Length"];
  response.writeHead(200, headers);
}

export async function sendParts(exchange: Exchange, type: string, parts: (string | Uint8Array)[]): Promise<void> {
  const { response, requestId } = exchange;
  const chunks = parts.map(toBytes);
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  if (length <= SMALL_ANSWER_BYTES) {
    send(response, { status: 200, headers: buildHeaders(type, length, requestId), body: Buffer.concat(chunks) });
    return;
  }
  writeHead(exchange, type, chunks, length);
  await writeChunks(exchange, chunks);
  response.end();
}

async function sendStream(exchange: Exchange, { first, rest }: JsonStream): Promise<void> {
  const { service, response, lease } = exchange;
  writeHead(exchange, JSON_TYPE, first);
  await writeChunks(exchange, first);
  for await (const piece of rest) {
    if (response.destroyed) return;
    lease.hold(piece);
    service.memory.answers.makeRoom(0);
    await writeChunks(exchange, piece);
    lease.drop(piece);
  }
  response.end(NEWLINE);
}

/** Rejects if the answer cannot be built. Once it has begun, the caller can be told only by cutting the connection. */
export function sendAnswer(exchange: Exchange, answer: unknown): Promise<void> {
  if (typeof answer === "string") return sendParts(exchange, TEXT_TYPE, [answer]);
  if (Buffer.isBuffer(answer)) return sendParts(exchange, "application/gzip", [answer]);
  if (answer instanceof JsonStream) return sendStream(exchange, answer);
  return sendParts(exchange, JSON_TYPE, [...encodeJson(answer), NEWLINE]);
}
