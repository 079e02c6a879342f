// The requests that the doctor sends to a probe's endpoint, each shaped like one that machines send.
import type { Probe } from "../../client/index.js";
import { BODY_LIMIT_BYTES } from "../../signals/signal.js";
import type { Finding } from "./check.js";
import * as judge from "./judge-path.js";
import { sendProbe } from "./network.js";

/** Spacing, escapes, a long number and text beyond ASCII, which a proxy that parses JSON would not keep. */
const SIGNAL = Buffer.from(
  '{ "status":"SUCCESS",\r\n "reason": "\\u0041 é ✓ 100%", "data": 12345678901234567890.0 }\n',
);
const OUTPUT = Buffer.from("\u001b[32mbooting\u001b[0m\r\n\u00ff\n", "latin1");
const BEAT_QUERY = "id=rack%2F1%20a%2Bb&offset=0&stream=doctor";
const REFUSALS = { invalid_json: 400, token_invalid: 401, handle_not_found: 404 };

const buildSignal = (bytes: number) => Buffer.from(`${'{"status":"SUCCESS","log":"'.padEnd(bytes - 2, "x")}"}`);

type Options = Partial<Omit<judge.ProbeRequest, "url">>;

export class Prober {
  constructor(private readonly probe: Probe) {}

  /** `more` is what follows the endpoint in the URL. Unless told otherwise, it POSTs a signal with X-Auth-Token. */
  async #send(more = "", options: Options = {}, heldSeconds = 0): Promise<judge.Exchange> {
    const { id, endpoint, token } = this.probe;
    const { method, headers, body } = {
      method: "POST",
      headers: { "X-Auth-Token": token },
      body: SIGNAL,
      ...options,
    } as const;
    const common = {
      "User-Agent": "curl/8 (waitcond doctor)",
      Accept: "application/json",
      ...(body === SIGNAL && { "Content-Type": "application/json" }),
    };
    const sent = { method, url: endpoint + more, headers: { ...common, ...headers }, body };
    const beganMs = performance.now();
    const got = await sendProbe(sent, heldSeconds);
    return { probeId: id, sent, got, seconds: (performance.now() - beganMs) / 1000 };
  }

  /** Gives the other checks too, if the way is open. They run one by one, so that they are no burst. */
  async checkRoute() {
    const first = await this.#send();
    const [route, echo, { got }] = [judge.judgeRoute(first), judge.findEcho(first), first];
    if (route.status !== "passed" || echo === undefined || "code" in got) return { route };
    const { token } = this.probe;
    const further = {
      token: async () =>
        judge.judgeTokens(
          first,
          await this.#send("", { headers: { Authorization: `Bearer ${token}` } }),
          await this.#send(`/${token}`, { headers: {} }),
        ),
      signal: async () =>
        judge.judgeSignals(first, await this.#send("", { method: "PUT" }), await this.#send("", { body: undefined })),
      size: async () =>
        judge.judgeSize(
          await this.#send("", { body: buildSignal(BODY_LIMIT_BYTES) }),
          await this.#send("", { body: buildSignal(BODY_LIMIT_BYTES + 1) }),
        ),
      refusal: () => this.#checkRefusals(),
      beat: async () => judge.judgeBeat(await this.#send(`/beat?${BEAT_QUERY}`, { body: OUTPUT })),
      sender: () => Promise.resolve(judge.judgeSender(echo, got.local)),
    };
    return { route, further };
  }

  async #checkRefusals(): Promise<Finding> {
    const refusals = [];
    for (const [code, status] of Object.entries(REFUSALS))
      refusals.push([await this.#send(`?refuse=${code}`), status] as const);
    return judge.judgeRefusals(refusals);
  }

  /** Waits as `waitcond-get` does on a machine. */
  async checkWait(seconds: number): Promise<Finding> {
    const exchange = await this.#send(`/data/doctor?timeout=${seconds}`, { method: "GET", body: undefined }, seconds);
    return judge.judgeMachineWait(exchange, seconds);
  }
}
