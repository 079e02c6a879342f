// The lines to paste that end a refusal's hint. Whatever finds a fault names an example, and `addLine` writes it for
// the sender: in its own language, and with the credentials that it used. Tests run every line.
import { problem, problemTypes, type Refusal } from "../problems/problem.js";
import type { RefusalCode } from "../problems/refusals.js";
import type { SignalRequest } from "./signal.js";

/**
 * These words begin a line's lead-in, and stand nowhere else in a hint. From there to the hint's end are fewer than 240
 * characters, so that Heat can show that much as one event.
 */
export const LINE_BEGINS = "Try this, with ";

/** Gives the end of a command: its credentials, and then any query. */
type To = (query?: string) => string;

// An exit code stands before the id, since in bash a $? after $(hostname) is the exit code of hostname.
const ID = "id=$(hostname)";
const DATA = `'{"status":"SUCCESS","data":{"ip":"10.0.0.5"}}'`;
const LATIN_1 = "'Content-Type: text/plain; charset=latin1'";

const curl = (to: To) => ({
  json: `curl -fsS -d '{"status":"SUCCESS"}' ${to()}`,
  form: `curl -fsS -d status=SUCCESS -d "${ID}" ${to()}`,
  reason: `curl -fsS -d status=FAILURE --data-urlencode "reason=$REASON" ${to()}`,
  exitCode: `curl -fsS -d "exit_code=$?" ${to()}`,
  query: `curl -fsS -X POST ${to(`?exit_code=$?&${ID}`)}`,
  data: `curl -fsS -d ${DATA} ${to()}`,
  log: `tail -n 100 boot.log | curl -fsS --data-binary @- ${to("?exit_code=1&body=log")}`,
  multipart: `curl -fsS -F status=FAILURE -F log=@boot.log ${to()}`,
  gzip: `echo status=SUCCESS | gzip | curl -fsS -H Content-Encoding:gzip --data-binary @- ${to()}`,
  charset: `printf 'caf\\351' | curl -fsS -H ${LATIN_1} --data-binary @- ${to("?status=SUCCESS&body=data")}`,
});

export type Example = keyof ReturnType<typeof curl>;
type Lines = Record<Example, string>;

/** These suit busybox too. Each success has an id, which GNU wget needs on a handle that counts several. */
function wget(to: To): Lines {
  const post = (body: string, query?: string) => `wget -qO- --post-data ${body} ${to(query)}`;
  const form = post(`"status=SUCCESS&${ID}"`);
  const exitCode = post(`"exit_code=$?&${ID}"`);
  const log = post('"$(tail -n 100 boot.log)"', "?exit_code=1&body=log");
  return {
    json: post(`'{"status":"SUCCESS"}'`, `?${ID}`),
    form,
    reason: post('"$REASON"', "?status=FAILURE&body=reason"),
    exitCode,
    query: exitCode,
    data: post(DATA, `?${ID}`),
    log,
    multipart: log,
    gzip: form,
    charset: post(`"$(printf 'caf\\351')" --header ${LATIN_1}`, `?status=SUCCESS&${ID}&body=data`),
  };
}

/** A hashtable needs no quoting and is always sent as UTF-8, so only nested data goes as JSON. */
function powershell(to: To): Lines {
  const post = (body: string) => `Invoke-RestMethod ${to()} -Method POST -Body ${body}`;
  const form = post("@{status='SUCCESS'; id=[Environment]::MachineName}");
  const log = post("@{status='FAILURE'; log=(Get-Content boot.log -Tail 100 | Out-String)}");
  const data = post(
    "(ConvertTo-Json -Depth 20 @{status='SUCCESS'; data=@{port=5432}}) -ContentType 'application/json; charset=utf-8'",
  );
  return {
    json: form,
    form,
    reason: post("@{status='FAILURE'; reason=$REASON}"),
    exitCode: post("@{exit_code=$LASTEXITCODE}"),
    query: `Invoke-RestMethod ${to("?exit_code=$LASTEXITCODE")} -Method POST`,
    data,
    log,
    multipart: log,
    gzip: form,
    charset: data,
  };
}

const inShell = (variable: string, query = "") => `"$${variable}${query}"`;
/** Without the braces, PowerShell takes the question mark for part of the variable's name. */
const inPowerShell = (variable: string, query?: string) => (query ? `"\${${variable}}${query}"` : `$${variable}`);
const TOKEN_HEADER = '"X-Auth-Token: $TOKEN"';

/** The lines of each client, by where its token is. */
export const workingLines = {
  curl: {
    url: curl((query) => inShell("URL", query)),
    header: curl((query) => `-H ${TOKEN_HEADER} ${inShell("ENDPOINT", query)}`),
  },
  wget: {
    url: wget((query) => inShell("URL", query)),
    header: wget((query) => `--header ${TOKEN_HEADER} ${inShell("ENDPOINT", query)}`),
  },
  powershell: {
    url: powershell((query) => inPowerShell("URL", query)),
    header: powershell((query) => `${inPowerShell("ENDPOINT", query)} -Headers @{'X-Auth-Token'=$TOKEN}`),
  },
};

const VARIABLES = { url: "the signal_url in URL", header: "ENDPOINT and TOKEN set" };

export function findClient({ userAgent = "" }: Pick<SignalRequest, "userAgent">): keyof typeof workingLines {
  if (userAgent.includes("PowerShell")) return "powershell";
  return userAgent.startsWith("Wget") ? "wget" : "curl";
}

/** What to do about a fault, in words that suit any client, and which line shows it. */
export interface Advice {
  readonly hint: string;
  readonly example?: Example;
}

export const advise = (hint: string, example: Example): Advice => ({ hint, example });

/** A refusal that has not been given its line yet. */
export type Fault = Refusal & Advice;

export function buildFault(
  code: RefusalCode,
  detail: string,
  advice: Advice,
  more?: Pick<Refusal, "cause" | "position">,
): Fault {
  return { ...problem(code, detail, more), ...advice };
}

/** The line comes last, so that no full stop is copied with it. */
const join = (advice: string, variables: string, line: string) => `${advice} ${LINE_BEGINS}${variables}: ${line}`;

export function dropExample(fault: Fault): Refusal {
  if (fault.example === undefined) return fault;
  const refusal = { ...fault };
  delete refusal.example;
  return refusal;
}

export function addLine(fault: Fault, request: SignalRequest): Refusal {
  const { example } = fault;
  const refusal = dropExample(fault);
  // An operator's signal is a body alone: it has no signal URL, and no query to put fields in.
  if (request.isOperator)
    return /\b(?:URL|query)\b/.test(refusal.hint) ? { ...refusal, hint: problemTypes[refusal.code].hint } : refusal;
  if (example === undefined) return refusal;
  const place = request.hasTokenInUrl ? "url" : "header";
  return { ...refusal, hint: join(refusal.hint, VARIABLES[place], workingLines[findClient(request)][place][example]) };
}

/**
 * Gives a whole hint for a refusal by the handle itself, which is not told where the token was. The line sends an id,
 * and works either way, since an empty header does not hide a token in the URL.
 */
export function hint(advice: string, client: "wget"): string {
  const variables = "ENDPOINT and TOKEN set, or the signal_url in ENDPOINT";
  return join(advice, variables, workingLines[client].header.exitCode);
}
