// The signal URLs: a plain handler ahead of Express, since its router costs more than storing a signal does.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import { rateLimited, type TokenResult } from "../service/auth/token-check.js";
import { behind, type Accepted, type Origin } from "../service/ingest/signal-queue.js";
import type { Service } from "../service/service.js";
import { Pacer } from "../service/limits/pacer.js";
import { showAccepted } from "../service/api/views.js";
import { makeExcerpt } from "../signals/excerpt.js";
import { readBrokenRequest, readSignal } from "../signals/read.js";
import type { Reading, SignalRequest } from "../signals/signal.js";
import { buildFailure, send, buildSuccess } from "./answer.js";
import { hasNoLength, isSignalMethod, toSignalRequest, listTokens, readUserAgent } from "./headers.js";
import { LATE_BYTES_MS, type SignalBody } from "./signal-body.js";
import type { SignalUrl, Site } from "./site.js";

const noHost = problem("bad_http", "The request is HTTP/1.1 but has no Host header.", { cause: "no_host" });

// The next two get their hints from fitHttpHint, which words them for the sender.

/** Node discards whatever follows such a request, so a body that said failure would go unseen. */
const hiddenBody = problem("bad_http", "The request asks for an Upgrade but has no Content-Length.", {
  cause: "upgrade",
});

/** Some services take a word after the URL for a status. Ignoring it here would turn /fail into a success. */
const pathGoesOn = problem("bad_http", "The URL's path goes on after the handle's endpoint or signal_url.", {
  cause: "extra_path",
});

/**
 * A script that writes HTTP by hand may send its body a moment after its headers, with no Content-Length. Node takes
 * that for a request without a body, and a failure in it would go unseen. A good signal from a client that names
 * itself is not kept waiting.
 */
const mayBeHandwritten = ({ headers }: IncomingMessage, reading: Reading) =>
  hasNoLength(headers) && (headers["user-agent"] === undefined || "refusal" in reading);

function findWireFault(
  { httpVersion, headers }: IncomingMessage,
  wordAfterUrl: string | undefined,
): Refusal | undefined {
  if (httpVersion === "1.1" && headers.host === undefined) return noHost;
  if (headers.upgrade !== undefined && hasNoLength(headers)) return hiddenBody;
  return wordAfterUrl === undefined ? undefined : pathGoesOn;
}

function findMethodFault({ method = "" }: IncomingMessage): Refusal | undefined {
  if (isSignalMethod(method)) return undefined;
  return problem("method_not_allowed", `The request was a ${method}, which never signals. POST or PUT is needed.`);
}

async function readAsSent(
  request: IncomingMessage,
  sent: SignalRequest,
  url: SignalUrl,
  goodToken: string,
  body: SignalBody,
): Promise<Reading> {
  const { fault, ending } = body;
  const hasTokenInUrl = url.token === goodToken;
  const wordAfterUrl = hasTokenInUrl ? url.more : url.token;
  const wire = {
    hasTokenInUrl,
    wordAfterUrl,
    fault: fault ?? findWireFault(request, wordAfterUrl),
    bodyIsWhole: fault === undefined,
    ending,
  };
  // Object.assign is used since V8 takes longer to spread an object into a larger one than to read the whole signal.
  const reading = await readSignal(Object.assign(sent, wire));
  if (fault === undefined || "signal" in reading || body.strayBytes === undefined) return reading;
  const withStray = await readBrokenRequest({
    ...sent,
    fault,
    body: body.withStrayBytes(),
    bodyIsWhole: true,
    ending: undefined,
  });
  return "failure" in withStray ? withStray : reading;
}

async function readRequest(
  request: IncomingMessage,
  url: SignalUrl,
  sent: SignalRequest,
  body: SignalBody,
  checked: TokenResult,
): Promise<Reading> {
  const wrongMethod = findMethodFault(request);
  if ("refusal" in checked) return { refusal: wrongMethod ?? checked.refusal, id: null };
  if (wrongMethod !== undefined) return { refusal: wrongMethod, id: null };

  const read = () => readAsSent(request, sent, url, checked.token, body);
  const faultBefore = body.fault;
  const reading = await read();
  if (mayBeHandwritten(request, reading)) await body.linger(LATE_BYTES_MS);
  // Stray bytes may also have come while the body was being unpacked.
  return body.fault === faultBefore ? reading : read();
}

export class SignalRoute {
  readonly #largeBodies = new Pacer();

  /** `floods` is where requests without a good token wait for their answer. */
  constructor(
    private readonly service: Service,
    private readonly site: Site,
    private readonly floods: Pacer,
  ) {}

  /** Never rejects. */
  async serve(request: IncomingMessage, response: ServerResponse, url: SignalUrl, body: SignalBody): Promise<void> {
    const source = this.site.findSource(request.socket, request.headers["x-forwarded-for"]);
    const origin = { handleId: url.handleId, source, requestId: randomUUID() };
    let result: Accepted | Problem;
    try {
      result = await this.#receive(request, url, body, origin);
    } catch (error) {
      result = this.service.signals.fail(origin, error);
    }
    body.reservation.release();
    if (!body.isWhole || this.service.stopping) response.setHeader("Connection", "close");
    if ("code" in result) {
      if (result.code === "method_not_allowed") response.setHeader("Allow", "POST, PUT");
      send(response, buildFailure(result, this.site.publicUrl, origin.requestId));
    } else {
      send(response, buildSuccess(showAccepted(result), origin.requestId));
    }
  }

  async #receive(
    request: IncomingMessage,
    url: SignalUrl,
    body: SignalBody,
    origin: Origin,
  ): Promise<Accepted | Problem> {
    const { tokens, signals } = this.service;
    const checked = await tokens.check(url.handleId, listTokens(url, request.headers), origin.source);
    if ("refusal" in checked && checked.refusal === rateLimited) {
      await body.read(false);
      await this.floods.wait();
      return rateLimited;
    }
    const sent = toSignalRequest(request.method ?? "", url, request.headers, await body.read("claims" in checked));
    if (body.fault === behind) return signals.turnAway(origin, behind);
    if (body.reservation.isLarge) await this.#largeBodies.wait();
    const reading = await readRequest(request, url, sent, body, checked);
    const { contentType, contentEncoding } = sent;
    const excerpt = makeExcerpt({ body: body.withStrayBytes(), contentType, contentEncoding }, reading);
    return this.service.receiveSignal(checked, origin, reading, readUserAgent(request.headers), excerpt);
  }
}
