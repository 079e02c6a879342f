// A server on loopback with a small heap, and what every answer of its must be, whatever it was asked.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request, type OutgoingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { problemTypes } from "../../src/problems/problem.js";
import { useSpawnedServer } from "../support/server.js";
import { SENTENCE } from "./fuzz.js";

export interface Sent {
  method: string;
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: Buffer;
}

const SHOWN_BYTES = 4000;

/** Runs the checks of a request, and adds that request to the message of one that fails. */
export async function showOnFailure<Result>(sent: Sent, check: () => Promise<Result>): Promise<Result> {
  try {
    return await check();
  } catch (error) {
    const shown = JSON.stringify({ ...sent, body: sent.body?.toString("latin1", 0, SHOWN_BYTES) });
    throw new Error(`${error.message}\n${shown}`, { cause: error });
  }
}

export function useFuzzedServer() {
  const server = useSpawnedServer({ NODE_OPTIONS: "--max-old-space-size=128" });

  /** Not fetch, which would tidy the path. Fails on a 500, and on an error that gives no reason. */
  const send = (sent: Sent) =>
    showOnFailure(sent, async () => {
      const { method, path, body = Buffer.alloc(0) } = sent;
      const headers = { "user-agent": "fuzz", "content-length": body.length, ...sent.headers };
      // A connection that is kept could be closed for idleness just as it is used again, which would look like a crash.
      const [response] = await once(request(server.url, { agent: false, method, path, headers }).end(body), "response");
      const bytes = await buffer(response);
      const text = bytes.toString();
      const answer = /json/.test(response.headers["content-type"]) ? JSON.parse(text) : text;
      assert.equal(response.headers["x-planted"], undefined);
      if (response.statusCode === 200) return { outcome: "200", answer, bytes };
      assert.ok(response.statusCode < 500 || answer.code === "pending", text);
      assert.equal(response.statusCode, problemTypes[answer.code]?.status, text);
      assert.match(answer.detail, SENTENCE);
      assert.match(answer.hint, SENTENCE);
      return { outcome: answer.code as string, answer, bytes };
    });

  const asAdmin = (sent: Sent) =>
    send({ ...sent, headers: { authorization: `Bearer ${server.adminKey}`, ...sent.headers } });

  return { server, send, asAdmin };
}
