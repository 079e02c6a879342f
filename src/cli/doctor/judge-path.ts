// Judges the answers to probes: what came back through the proxies, against what was sent. It does no I/O.
import { createHash } from "node:crypto";
import { ApiError, type ProbeEcho, type ProblemDocument, type WaitcondError } from "../../client/index.js";
import { BODY_LIMIT_BYTES } from "../../signals/signal.js";
import { oneLine } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { failed, formatBytes, passed, skipped, warning, type Finding } from "./check.js";
import { describeFailure, toFailure, type Failure } from "./judge-address.js";

const QUOTED_CHARACTERS = 120;

export interface ProbeRequest {
  readonly method: "GET" | "POST" | "PUT";
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer;
}

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly text: string;
  /** This machine's end of the connection. */
  readonly local: { readonly address: string; readonly port: number };
}

export interface Exchange {
  readonly probeId: string;
  readonly sent: ProbeRequest;
  readonly got: Answer | Failure;
  readonly seconds: number;
}

function parseAnswer({ got }: Exchange): Partial<ProbeEcho & ProblemDocument> {
  try {
    return "text" in got ? { ...(JSON.parse(got.text) as object) } : {};
  } catch {
    return {};
  }
}

const getStatus = ({ got }: Exchange) => ("status" in got ? got.status : undefined);
const quoteSome = (text: string) => oneLine(text, QUOTED_CHARACTERS);

/** Gives nothing unless this server has answered the probe. */
export function findEcho(exchange: Exchange): ProbeEcho | undefined {
  const answer = parseAnswer(exchange);
  return getStatus(exchange) === 200 && answer.probe === exchange.probeId ? (answer as ProbeEcho) : undefined;
}

function findProblem(exchange: Exchange): ProblemDocument | undefined {
  const answer = parseAnswer(exchange);
  const isOurs = typeof answer.type === "string" && answer.type.includes("/docs/refusals#");
  return isOurs && typeof answer.detail === "string" ? (answer as ProblemDocument) : undefined;
}

const NO_LOGIN = "Machines cannot log in. Let the URLs under /signal/ through without it: each has its own token.";
const PASS_ON = "Have the proxy pass the URLs under /signal/ to waitcond, or correct WAITCOND_PUBLIC_URL.";
const LOGIN = /log-?[io]n|log in|sign[-_ ]?in|oauth|saml|\bsso\b/i;

function explainProblem({ code, detail, hint, type }: ProblemDocument): Finding {
  if (code === "not_found") return failed("waitcond answers, but a proxy has changed the path.", PASS_ON);
  if (code !== "handle_not_found" && !code.startsWith("token_")) return failed(`waitcond says: ${detail}`, hint);
  return failed(
    `Another waitcond answers, with another database or an older version. Its own public URL is ${quoteSome(type.replace(/\/docs\/refusals#.*/, ""))}`,
    "Point WAITCOND_PUBLIC_URL, its DNS record and any proxy at this server alone.",
  );
}

function explainPage({ status, headers, text }: Answer, { url }: ProbeRequest): Finding {
  if (status >= 300 && status < 400 && typeof headers.location === "string") {
    const target = URL.parse(headers.location, url)?.href ?? headers.location;
    const place = quoteSome(target.replace(/\?.*/s, "").replace(/\/signal\/.*/s, ""));
    if (LOGIN.test(place)) return failed(`It redirects to a login page, ${place}`, NO_LOGIN);
    return failed(
      `It redirects to ${place}, and machines follow no redirect.`,
      "Set WAITCOND_PUBLIC_URL to the URL that answers by itself.",
    );
  }
  const title = /<title[^<>]*>([^<]+)</i.exec(text)?.[1];
  const page = `HTTP ${status}${title === undefined ? "" : `, "${quoteSome(title)}"`}`;
  if (status === 401 || status === 407 || LOGIN.test(title ?? "") || /type=["']?password/i.test(text))
    return failed(`It asks for a login (${page}).`, NO_LOGIN);
  if (status === 403)
    return failed(`A proxy or firewall forbids it (${page}).`, "Let the URLs under /signal/ through for all machines.");
  if (status === 400 && /https/i.test(text) && url.startsWith("http:"))
    return failed("The port expects HTTPS.", "Begin WAITCOND_PUBLIC_URL with https://.");
  if (status >= 502)
    return failed(`A proxy cannot reach waitcond (${page}).`, "Check its upstream against WAITCOND_LISTEN.");
  return failed(`Something other than waitcond answers (${page}).`, PASS_ON);
}

/** Says what answered in place of the probe. */
function explainStray(exchange: Exchange): Finding {
  const { got, sent } = exchange;
  if ("code" in got) {
    const hint = sent.url.startsWith("http:")
      ? "If the port has TLS, begin WAITCOND_PUBLIC_URL with https://. Otherwise look in the proxy's log."
      : "Look in the proxy's log.";
    return failed(`The request failed: ${describeFailure(got)}.`, hint);
  }
  const problem = findProblem(exchange);
  return problem === undefined ? explainPage(got, sent) : explainProblem(problem);
}

/** Judges the echo, if there is one. `what` names the request in a sentence. */
function judgeEcho(exchange: Exchange, what: string, judge: (echo: ProbeEcho) => Finding | undefined) {
  const echo = findEcho(exchange);
  if (echo?.is_signal_url) return judge(echo);
  if (echo !== undefined) return failed(`${what} came to the wrong path.`, PASS_ON);
  const stray = explainStray(exchange);
  return { ...stray, detail: `${what} did not get through. ${stray.detail}` };
}

export function judgeRoute(exchange: Exchange): Finding {
  const echo = findEcho(exchange);
  if (echo === undefined) return explainStray(exchange);
  const shorten = (path: string) => quoteSome(path.replace(exchange.probeId, "ID"));
  const [sent, came] = [shorten(new URL(exchange.sent.url).pathname), shorten(echo.path)];
  const prefix = sent.replace(/\/signal\/ID$/, "");
  if (!echo.is_signal_url) {
    const how = prefix !== "" && came.startsWith(prefix + prefix) ? "doubles the prefix" : "changes the path";
    return failed(
      `A proxy ${how}: ${sent} comes to the server as ${came}`,
      "Have it pass the path on as it is. In nginx, give proxy_pass no path.",
    );
  }
  const dropsPrefix = prefix !== "" && !came.startsWith(prefix);
  return passed(`It leads to this server${dropsPrefix ? `. A proxy takes off ${prefix}, which is fine` : ""}.`);
}

export function judgeTokens(inHeader: Exchange, asBearer: Exchange, inUrl: Exchange): Finding {
  const judge = (exchange: Exchange, place: string, whenLost: Finding) =>
    judgeEcho(exchange, `A token in ${place}`, ({ has_token }) => (has_token ? undefined : whenLost));
  const headerLost = failed(
    "A proxy drops the header X-Auth-Token, which wrapped userdata and curl_cli use.",
    "Have it pass that header on.",
  );
  const urlLost = failed("A proxy changes the token in a signal_url.", "Have it pass the path on as it is.");
  const bearerLost = warning(
    "A proxy drops or replaces the header Authorization. X-Auth-Token and the URL work.",
    "Have it pass that header on, if your own scripts send the token there.",
  );
  return (
    judge(inHeader, "X-Auth-Token", headerLost) ??
    judge(inUrl, "the URL", urlLost) ??
    judge(asBearer, "Authorization", bearerLost) ??
    passed("It arrives in X-Auth-Token, Authorization and the URL.")
  );
}

/** Finds a difference between a request as it was sent and as it came. */
function findChange(exchange: Exchange, what: string): Finding | undefined {
  const { method, url, body = Buffer.alloc(0) } = exchange.sent;
  return judgeEcho(exchange, what, (echo) => {
    if (echo.method !== method)
      return failed(`${what} arrives as a ${echo.method}.`, "Have the proxy keep the method.");
    if (echo.query !== new URL(url).search.slice(1)) {
      return failed(
        `${what} ${echo.query === "" ? "loses its query" : "has its query changed"} on the way.`,
        "Have the proxy pass the query on as it is. In nginx, give proxy_pass no path and no variables.",
      );
    }
    if (echo.body_sha256 === createHash("sha256").update(body).digest("hex")) return undefined;
    return failed(
      `${what} has its body changed on the way: ${body.length} bytes were sent, and ${echo.body_bytes} came.`,
      "Have the proxy pass bodies on as they are.",
    );
  });
}

/** `bare` is what `curl_cli` sends: no body, which counts only from curl. */
export function judgeSignals(post: Exchange, put: Exchange, bare: Exchange): Finding {
  const judgeBare = ({ read_as, user_agent }: ProbeEcho) =>
    read_as === "SUCCESS"
      ? undefined
      : failed(
          `A bare curl_cli would be refused, since a proxy changes its ${user_agent?.startsWith("curl/") ? "headers" : "User-Agent"}.`,
          "Have it pass User-Agent on, and add no Content-Type. Or give each signal a status.",
        );
  return (
    findChange(post, "A POST") ??
    findChange(put, "A PUT") ??
    judgeEcho(bare, "A POST with no body", judgeBare) ??
    passed("POST and PUT arrive unchanged, and so does curl_cli.")
  );
}

export function judgeSize(atLimit: Exchange, overLimit: Exchange): Finding {
  const limit = formatBytes(BODY_LIMIT_BYTES);
  const hint = "Lift the proxy's limit, since waitcond has its own. In nginx: client_max_body_size 0";
  if (getStatus(atLimit) === 413) return failed(`A proxy refuses a body of ${limit}, which a signal may have.`, hint);
  const change = findChange(atLimit, `A signal of ${limit}`);
  if (change !== undefined) return change;
  const refusal = findProblem(overLimit);
  if (refusal?.code === "too_large") return passed(`A body of ${limit}, the largest, arrives whole.`);
  if (refusal !== undefined) return explainProblem(refusal);
  return warning(
    `A body of ${limit} arrives, but a proxy refuses a larger one itself, so no handle would show that.`,
    hint,
  );
}

/** The programs on machines know waitcond's answers by their type and their X-Request-Id. */
function findHiddenRefusal(exchange: Exchange, status: number): Finding | undefined {
  const { got } = exchange;
  const problem = findProblem(exchange);
  if (findEcho(exchange) !== undefined) return skipped("the query that asks for one is lost");
  if ("code" in got || (problem !== undefined && problem.cause !== "probe")) return explainStray(exchange);
  if (problem === undefined || got.status !== status) {
    return failed(
      got.status < 300
        ? `A proxy turns waitcond's ${status} into a ${got.status}, so a refused signal looks accepted.`
        : `A proxy replaces waitcond's ${status} with its own page, so a machine cannot tell why it was refused.`,
      "Have it pass errors on as they are. In nginx: proxy_intercept_errors off",
    );
  }
  if (got.headers["x-request-id"] !== undefined && got.headers["content-type"]?.includes("problem+json"))
    return undefined;
  return failed(
    "A proxy drops X-Request-Id or Content-Type from answers. Wrapped userdata knows waitcond's answers by them.",
    "Have it pass both headers on.",
  );
}

export function judgeRefusals(refusals: readonly (readonly [Exchange, status: number])[]): Finding {
  const faults = refusals.map(([exchange, status]) => findHiddenRefusal(exchange, status));
  return faults.find((fault) => fault !== undefined) ?? passed("A refusal comes back with its reason.");
}

export function judgeBeat(beat: Exchange): Finding {
  const tokenLost = failed("A beat loses its X-Auth-Token on the way.", "Have the proxy pass that header on.");
  return (
    findChange(beat, "A beat") ?? (findEcho(beat)?.has_token ? passed("A beat arrives with its query.") : tokenLost)
  );
}

export function judgeSender({ source, peer, forwarded_for }: ProbeEcho, local: Answer["local"]): Finding {
  const loss = "so all machines look alike and share one rate limit";
  const trust = (address: string) => `If that is your proxy, add ${address} to WAITCOND_TRUSTED_PROXIES.`;
  if (forwarded_for === null) {
    if (peer.address === local.address && peer.port === local.port)
      return passed(`The server sees the sender's own address, ${source}.`);
    return warning(
      `The server sees only ${source}, a proxy or NAT that does not name the sender, ${loss}.`,
      `Have a proxy set X-Forwarded-For. ${peer.is_trusted ? "" : trust(source)}`.trim(),
    );
  }
  // A hop may be written with a port, in brackets, or as IPv4 within IPv6.
  const [first = ""] = forwarded_for.split(",");
  const sender = first.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2");
  if (peer.is_trusted && [source, `::ffff:${source}`].includes(sender))
    return passed(`The proxy names the sender, ${source}.`);
  return warning(`The server sees only the proxy's address, ${source}, ${loss}.`, trust(source));
}

const LONGER = "Raise the proxy's time limit for an answer. In nginx: proxy_read_timeout 13h";

function judgeCut(who: string, how: string, tookSeconds: number, seconds: number): Finding {
  return failed(
    `${who} wait of ${formatDuration(seconds)} was cut off after ${formatDuration(tookSeconds)}: ${how}.`,
    LONGER,
  );
}

function judgeHeld(who: string, tookSeconds: number, seconds: number): Finding {
  if (tookSeconds < seconds * 0.98) return skipped("the server was asked for no wait, or is stopping");
  return passed(`${who} request lasts ${formatDuration(seconds)}.`);
}

export function judgeMachineWait(exchange: Exchange, seconds: number): Finding {
  const { got } = exchange;
  const echo = findEcho(exchange);
  if (echo?.query === "") return skipped("the query that asks for a wait is lost");
  if (echo !== undefined) return judgeHeld("A machine's", exchange.seconds, seconds);
  if ("code" in got) return judgeCut("A machine's", describeFailure(got), exchange.seconds, seconds);
  const problem = findProblem(exchange);
  if (problem !== undefined && problem.status >= 500) return skipped(`the server answered ${problem.code}`);
  if (got.status >= 500 || got.status === 408)
    return judgeCut("A machine's", `a proxy answered ${got.status}`, exchange.seconds, seconds);
  const stray = explainStray(exchange);
  return { ...stray, detail: `A GET for data did not get through. ${stray.detail}` };
}

export function judgeClientWait(error: WaitcondError | undefined, tookSeconds: number, seconds: number): Finding {
  if (error === undefined) return judgeHeld("At WAITCOND_URL, a client's", tookSeconds, seconds);
  if (error instanceof ApiError) return skipped(`the server answered ${error.code}`);
  const { status } = error as WaitcondError & { status: number | null };
  const failure = { ...toFailure(error.cause ?? {}), message: error.message };
  return judgeCut(
    "At WAITCOND_URL, a client's",
    status === null ? describeFailure(failure) : `a proxy answered ${status}`,
    tookSeconds,
    seconds,
  );
}
