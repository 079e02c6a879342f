// The URLs below a handle's endpoint at which a machine beats, and reads another handle's data. Like the signal URLs,
// they are a plain handler ahead of Express.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Claims } from "../auth/tokens.js";
import { readBeat, readDataRequest, refuseRead, type Call, type DataRead } from "../machines/calls.js";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import { rateLimited } from "../service/auth/token-check.js";
import { behind, type Origin } from "../service/ingest/signal-queue.js";
import type { Lease } from "../service/limits/answer-memory.js";
import type { Pacer } from "../service/limits/pacer.js";
import type { Service } from "../service/service.js";
import type { Data } from "../service/waiting/data-waits.js";
import { parseContentEncoding } from "../signals/gzip.js";
import { buildFailure, buildSuccess, JSON_TYPE, send, TEXT_TYPE } from "./answer.js";
import { sendParts } from "./api-answer.js";
import { watchDisconnect } from "./disconnect.js";
import { listTokens, readUserAgent } from "./headers.js";
import type { SignalBody } from "./signal-body.js";
import type { CallUrl, Site } from "./site.js";

const METHODS = { beat: "POST", data: "GET" };
/** busybox wget closes its side as soon as it has asked, which looks like leaving. Such a caller may wait this long. */
const HALF_CLOSED_WAIT_MS = 30_000;

interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly origin: Origin;
  readonly lease: Lease;
}

function findMethodFault({ method = "" }: IncomingMessage, { call }: CallUrl): Refusal | undefined {
  const needed = METHODS[call];
  const told = { title: `This URL needs ${needed}`, hint: `Use ${needed}. A signal goes to the endpoint itself.` };
  return method === needed
    ? undefined
    : problem("method_not_allowed", `The request was a ${method}. ${needed} is needed.`, told);
}

function readCall({ headers }: IncomingMessage, url: CallUrl, body: SignalBody, bytes: Buffer, token: string): Call {
  const { call, more, query = "" } = url;
  if (body.fault !== undefined) return { refusal: body.fault, id: null };
  // A body would hold its share of memory for the whole wait.
  if (call === "data" && bytes.length > 0)
    return { refusal: problem("invalid_query", "A read of data takes no body."), id: null };
  if (call === "data") return readDataRequest(more ?? "", query);
  if (more !== undefined) return { refusal: problem("invalid_query", "The path goes on after /beat."), id: null };
  if (parseContentEncoding(headers["content-encoding"]) === "none") return readBeat(query, bytes, token);
  const hint = "Send the output as it is.";
  return { refusal: problem("unreadable_body", "A beat's body cannot have a Content-Encoding.", { hint }), id: null };
}

export class CallRoute {
  /** `floods` is where requests without a good token wait for their answer. */
  constructor(
    private readonly service: Service,
    private readonly site: Site,
    private readonly floods: Pacer,
  ) {}

  /** Never rejects. */
  async serve(request: IncomingMessage, response: ServerResponse, url: CallUrl, body: SignalBody): Promise<void> {
    const { service, site } = this;
    const source = site.findSource(request.socket, request.headers["x-forwarded-for"]);
    const origin = { handleId: url.handleId, source, requestId: randomUUID() };
    const { requestId } = origin;
    const lease = service.memory.answers.lease();
    try {
      const result = await this.#receive({ request, response, origin, lease }, url, body).finally(() =>
        body.reservation.release(),
      );
      if (!body.isWhole || service.stopping) response.setHeader("Connection", "close");
      if ("code" in result) {
        if (result.code === "method_not_allowed") response.setHeader("Allow", METHODS[url.call]);
        send(response, buildFailure(result, site.publicUrl, requestId));
      } else if ("chunks" in result) {
        const exchange = { service, response, requestId, lease, mayRefuse: true };
        await sendParts(exchange, result.isText ? TEXT_TYPE : JSON_TYPE, result.chunks);
      } else {
        send(response, buildSuccess(result.answer ?? {}, requestId));
      }
    } catch (error) {
      const failure = service.calls.fail(origin, error);
      if (response.headersSent) response.destroy();
      else send(response, buildFailure(failure, site.publicUrl, requestId));
    }
    lease.release();
  }

  async #receive(exchange: Exchange, url: CallUrl, body: SignalBody) {
    const { request, origin } = exchange;
    const { service } = this;
    const checked = await service.tokens.check(url.handleId, listTokens(url, request.headers), origin.source);
    const bytes = await body.read("claims" in checked);
    const submit = (call: Call) => service.receiveCall(checked, origin, call, readUserAgent(request.headers));
    if ("refusal" in checked && checked.refusal === rateLimited) {
      await this.floods.wait();
      return rateLimited;
    }
    const wrongMethod = findMethodFault(request, url);
    if ("refusal" in checked) return submit({ refusal: wrongMethod ?? checked.refusal, id: null });
    if (wrongMethod !== undefined) return submit({ refusal: wrongMethod, id: null });
    if (body.fault === behind) return service.calls.turnAway(origin, behind);
    const call = readCall(request, url, body, bytes, checked.token);
    if (!("read" in call)) return submit(call);

    const data = await this.#waitForData(exchange, checked.claims, call.read);
    if (data === "not allowed") return submit({ refusal: refuseRead(call.read.name), id: null });
    if ("code" in data) return data.code === "too_many_waiters" ? service.calls.turnAway(origin, data) : data;
    const recorded = await submit(call);
    return "code" in recorded ? recorded : data;
  }

  async #waitForData(exchange: Exchange, claims: Claims, read: DataRead): Promise<Data | Problem | "not allowed"> {
    await this.service.pacer.wait();
    const left = watchDisconnect(exchange.request, exchange.response, HALF_CLOSED_WAIT_MS);
    return this.service.dataWaits.wait({ claims, read, lease: exchange.lease, left });
  }
}
