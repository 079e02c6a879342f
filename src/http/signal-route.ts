// The signal URLs: a plain handler ahead of Express, since its router costs more than storing a signal does.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import { rateLimited, type Pass } from "../service/gate.js";
import { behind, type Accepted, type Origin } from "../service/intake.js";
import type { Service } from "../service/service.js";
import { SlowLane } from "../service/slow-lane.js";
import { answerView } from "../service/views.js";
import { makeExcerpt } from "../signals/excerpt.js";
import { readBrokenRequest, readSignal } from "../signals/read.js";
import type { Reading, SignalRequest } from "../signals/signal.js";
import { failure, JSON_TYPE, send, success } from "./answer.js";
import { hasNoLength, isSignalMethod, signalRequestOf, tokensOf, userAgentOf } from "./headers.js";
import { LATE_BYTES_MS, type SignalBody } from "./signal-body.js";
import type { SignalUrl, Site } from "./site.js";

const noHost = problem("bad_http", "The request is HTTP/1.1 but has no Host header.", { cause: "no_host" });

/** Node discards whatever follows such a request, so a body that said failure would go unseen. */
const hiddenBody = problem("bad_http", "The request asks for an Upgrade but has no Content-Length.", {
  cause: "upgrade",
  hint: "Send a body or Content-Length: 0, or leave out curl's --http2.",
});

/** Some services take a word after the URL for a status. Ignoring it here would turn /fail into a success. */
const pathGoesOn = problem("bad_http", "The URL's path goes on after the handle's endpoint or signal_url.", {
  cause: "extra_path",
  hint: "Give fields in the query, as in ?status=FAILURE. With curl -T, end the URL without a slash.",
});

/**
 * A script that writes HTTP by hand may send its body a moment after its headers, with no Content-Length. Node takes
 * that for a request without a body, and a failure in it would go unseen. A good signal from a client that names
 * itself is not kept waiting.
 */
const mayBeHandwritten = ({ headers }: IncomingMessage, reading: Reading) =>
  hasNoLength(headers) && (headers["user-agent"] === undefined || "refusal" in reading);

const wordAfter = ({ token, more }: SignalUrl, goodToken: string) => (token === goodToken ? more : token);

function wireFault({ httpVersion, headers }: IncomingMessage, wordAfterUrl: string | undefined): Refusal | undefined {
  if (httpVersion === "1.1" && headers.host === undefined) return noHost;
  if (headers.upgrade !== undefined && hasNoLength(headers)) return hiddenBody;
  return wordAfterUrl === undefined ? undefined : pathGoesOn;
}

function methodFault({ method = "" }: IncomingMessage): Refusal | undefined {
  if (isSignalMethod(method)) return undefined;
  return problem("method_not_allowed", `The request was a ${method}, which never signals. POST or PUT is needed.`);
}

async function readAsSent(request: IncomingMessage, sent: SignalRequest, body: SignalBody): Promise<Reading> {
  const { fault, ending } = body;
  const reading = await readSignal({
    ...sent,
    fault: fault ?? wireFault(request, sent.wordAfterUrl),
    bodyIsWhole: fault === undefined,
    ending,
  });
  if (fault === undefined || "signal" in reading || body.strayBytes === undefined) return reading;
  const withStray = await readBrokenRequest({ ...sent, fault, body: body.withStrayBytes(), bodyIsWhole: true });
  return "failure" in withStray ? withStray : reading;
}

/** The part of an arrival that depends on its token and its body. */
async function readArrival(request: IncomingMessage, url: SignalUrl, body: SignalBody, pass: Pass) {
  const sent = signalRequestOf(request.method ?? "", url, request.headers, await body.read("claims" in pass));
  const excerpt = () => makeExcerpt({ ...sent, body: body.withStrayBytes() });
  const wrongMethod = methodFault(request);
  const refused = (refusal: Refusal): Reading => ({ refusal, id: null });
  if ("refusal" in pass) return { reading: refused(wrongMethod ?? pass.refusal), excerpt };
  if (wrongMethod !== undefined) return { reading: refused(wrongMethod), excerpt };

  const read = () => readAsSent(request, { ...sent, wordAfterUrl: wordAfter(url, pass.token) }, body);
  const faultBefore = body.fault;
  const reading = await read();
  if (mayBeHandwritten(request, reading)) await body.linger(LATE_BYTES_MS);
  // Stray bytes may also have come while the body was being unpacked.
  return { reading: body.fault === faultBefore ? reading : await read(), excerpt };
}

export class SignalRoute {
  readonly #floods = new SlowLane();

  constructor(
    private readonly service: Service,
    private readonly site: Site,
  ) {}

  /** Never rejects. */
  async serve(request: IncomingMessage, response: ServerResponse, url: SignalUrl, body: SignalBody): Promise<void> {
    const source = this.site.source(request.socket, request.headers["x-forwarded-for"]);
    const origin = { handleId: url.handleId, source, requestId: randomUUID() };
    let result: Accepted | Problem;
    try {
      result = await this.#take(request, url, body, origin);
    } catch (error) {
      result = this.service.intake.fail(origin, error);
    }
    body.release();
    if (!body.isWhole || this.service.stopping) response.setHeader("Connection", "close");
    if ("code" in result) {
      if (result.code === "method_not_allowed") response.setHeader("Allow", "POST, PUT");
      send(response, failure(result, this.site.publicUrl, origin.requestId));
    } else {
      send(response, success(JSON_TYPE, JSON.stringify(answerView(result)), origin.requestId));
    }
  }

  async #take(request: IncomingMessage, url: SignalUrl, body: SignalBody, origin: Origin): Promise<Accepted | Problem> {
    const { gate, intake } = this.service;
    const pass = await gate.check(url.handleId, tokensOf(url, request.headers), origin.source);
    if ("refusal" in pass && pass.refusal === rateLimited) {
      await body.read(false);
      await this.#floods.wait();
      return rateLimited;
    }
    const { reading, excerpt } = await readArrival(request, url, body, pass);
    if (body.fault === behind) return intake.turnAway(origin, behind);
    return this.service.receive(pass, { reading, excerpt, userAgent: userAgentOf(request.headers), ...origin });
  }
}
