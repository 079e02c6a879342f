// The lines to paste that end a refusal's hint. Whatever finds a fault names an example, and `addLine` writes it for
// the sender: in its own language, and with the credentials that it used. Where the handle has rules for ids, `fitLine`
// writes it again. Tests run every line.
import { problem, problemTypes, type Refusal } from "../problems/problem.js";
import type { RefusalCode } from "../problems/refusals.js";
import { findClient } from "./client.js";
import type { SignalRequest } from "./signal.js";

/**
 * These words begin a line's lead-in, and stand nowhere else in a hint. From there to the hint's end are fewer than 240
 * characters, so that Heat can show that much as one event.
 */
export const LINE_BEGINS = "Try this, with ";
const LINE_LIMIT_CHARACTERS = 240;

/** Writes the end of a command: its credentials, and its URL with any query. */
type Target = (query?: string) => string;

// An exit code stands before the id, since in bash a $? after $(hostname) is the exit code of hostname.
const ID = "id=$(hostname)";
const DATA = `'{"status":"SUCCESS","data":{"ip":"10.0.0.5"}}'`;
const LATIN_1 = "'Content-Type: text/plain; charset=latin1'";

/** In these three, `hasHostId` has the lines that send an id send the host name. */
const curl = (to: Target, hasHostId: boolean) => ({
  json: `curl -fsS -d '{"status":"SUCCESS"}' ${to()}`,
  form: `curl -fsS -d status=SUCCESS ${hasHostId ? `-d "${ID}" ` : ""}${to()}`,
  reason: `curl -fsS -d status=FAILURE --data-urlencode "reason=$REASON" ${to()}`,
  exitCode: `curl -fsS -d "exit_code=$?" ${to()}`,
  query: `curl -fsS -X POST ${to(`?exit_code=$?${hasHostId ? `&${ID}` : ""}`)}`,
  data: `curl -fsS -d ${DATA} ${to()}`,
  log: `tail -n 100 boot.log | curl -fsS --data-binary @- ${to("?exit_code=1&body=log")}`,
  multipart: `curl -fsS -F status=FAILURE -F log=@boot.log ${to()}`,
  gzip: `echo status=SUCCESS | gzip | curl -fsS -H Content-Encoding:gzip --data-binary @- ${to()}`,
  charset: `printf 'caf\\351' | curl -fsS -H ${LATIN_1} --data-binary @- ${to("?status=SUCCESS&body=data")}`,
});

export type Example = keyof ReturnType<typeof curl>;
type Lines = Record<Example, string>;

/** These suit busybox too. Each success has an id, which GNU wget needs on a handle that counts several. */
function wget(to: Target, hasHostId: boolean): Lines {
  const [andId, idQuery] = hasHostId ? [`&${ID}`, `?${ID}`] : ["", undefined];
  const post = (body: string, query?: string) => `wget -qO- --post-data ${body} ${to(query)}`;
  const form = post(`"status=SUCCESS${andId}"`);
  const exitCode = post(`"exit_code=$?${andId}"`);
  const log = post('"$(tail -n 100 boot.log)"', "?exit_code=1&body=log");
  return {
    json: post(`'{"status":"SUCCESS"}'`, idQuery),
    form,
    reason: post('"$REASON"', "?status=FAILURE&body=reason"),
    exitCode,
    query: exitCode,
    data: post(DATA, idQuery),
    log,
    multipart: log,
    gzip: form,
    charset: post(`"$(printf 'caf\\351')" --header ${LATIN_1}`, `?status=SUCCESS${andId}&body=data`),
  };
}

/** A hashtable needs no quoting and is always sent as UTF-8, so only nested data goes as JSON. */
function powershell(to: Target, hasHostId: boolean): Lines {
  const post = (body: string, command = "Invoke-RestMethod") => `${command} ${to()} -Method POST -Body ${body}`;
  const form = post(`@{status='SUCCESS'${hasHostId ? "; id=[Environment]::MachineName" : ""}}`);
  const log = post("@{status='FAILURE'; log=(Get-Content boot.log -Tail 100 | Out-String)}");
  const data = post(
    "(ConvertTo-Json -Depth 20 @{status='SUCCESS'; data=@{port=5432}}) -ContentType 'application/json; charset=utf-8'",
    // Only with the alias is there room for an id in this line.
    "irm",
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

/** How each program writes its lines, and their ends by where its token is. */
const programs = {
  curl: {
    write: curl,
    url: (query) => inShell("URL", query),
    header: (query) => `-H ${TOKEN_HEADER} ${inShell("ENDPOINT", query)}`,
  },
  wget: {
    write: wget,
    url: (query) => inShell("URL", query),
    header: (query) => `--header ${TOKEN_HEADER} ${inShell("ENDPOINT", query)}`,
  },
  powershell: {
    write: powershell,
    url: (query) => inPowerShell("URL", query),
    header: (query) => `${inPowerShell("ENDPOINT", query)} -Headers @{'X-Auth-Token'=$TOKEN}`,
  },
} satisfies Record<string, { write: (to: Target, hasHostId: boolean) => Lines; url: Target; header: Target }>;

type Program = keyof typeof programs;

/** Which line a hint ends in. */
export interface LineChoice {
  readonly program: Program;
  readonly place: "url" | "header";
  readonly example: Example;
}

function writeForAnyId(program: Program) {
  const { write, url, header } = programs[program];
  return { url: write(url, true), header: write(header, true) };
}

/** The lines for a handle that takes any id. */
export const workingLines = {
  curl: writeForAnyId("curl"),
  wget: writeForAnyId("wget"),
  powershell: writeForAnyId("powershell"),
};

const VARIABLES = { url: "the signal_url in URL", header: "ENDPOINT and TOKEN set" };

/** What to do about a fault, and which line shows it. */
export interface Advice {
  readonly hint: string;
  readonly example?: Example;
  /** The fault shows that PowerShell ran the line, even if it called curl.exe. */
  readonly isInPowerShell?: boolean;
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
  delete refusal.isInPowerShell;
  return refusal;
}

export function addLine(fault: Fault, request: SignalRequest): { refusal: Refusal; line?: LineChoice } {
  const { example } = fault;
  const refusal = dropExample(fault);
  // An operator's signal is a body alone: it has no signal URL, and no query to put fields in.
  if (request.isOperator && /\b(?:URL|query)\b/.test(refusal.hint))
    return { refusal: { ...refusal, hint: problemTypes[refusal.code].hint } };
  if (request.isOperator || example === undefined) return { refusal };
  const client = fault.isInPowerShell ? "powershell" : findClient(request.userAgent);
  const program = client === "other" ? "curl" : client;
  const place = request.hasTokenInUrl ? "url" : "header";
  const hint = join(refusal.hint, VARIABLES[place], workingLines[program][place][example]);
  return { refusal: { ...refusal, hint }, line: { program, place, example } };
}

/** Either the token names the machine, or the line must give an id of `expect`, which is null if it is not known. */
export type IdRule = "bound" | { readonly expectedId: string | null };

/** As much of an id as a hint may quote. */
const ID_IN_LINE_CHARACTERS = 64;

/** What this leaves means nothing to any shell between double quotes. */
const encodeId = (id: string) => new URLSearchParams({ id }).toString().slice("id=".length);

/** Writes a hint's line again, so that a handle with rules for ids counts it. */
export function fitLine(refusal: Refusal, { program, place, example }: LineChoice, rule: IdRule): Refusal {
  const { write, [place]: to } = programs[program];
  const advice = refusal.hint.slice(0, refusal.hint.indexOf(` ${LINE_BEGINS}`));
  if (rule === "bound") return { ...refusal, hint: join(advice, VARIABLES[place], write(to, false)[example]) };

  const writeWith = (id: string) => write((query) => to(query ? `${query}&id=${id}` : `?id=${id}`), false)[example];
  const id = rule.expectedId === null ? undefined : encodeId(rule.expectedId);
  if (id !== undefined && id.length <= ID_IN_LINE_CHARACTERS) {
    const hint = join(advice, VARIABLES[place], writeWith(id));
    if (hint.length - advice.length <= LINE_LIMIT_CHARACTERS) return { ...refusal, hint };
  }
  const variables = place === "url" ? "ID set and the signal_url in URL" : "ENDPOINT, TOKEN and ID set";
  return {
    ...refusal,
    hint: join(`${advice} ID must be one of the ids that the handle expects.`, variables, writeWith("$ID")),
  };
}

/**
 * Gives a whole hint for a refusal by the handle itself, which is not told where the token was. The line sends an id,
 * and works either way, since an empty header does not hide a token in the URL.
 */
export function addWgetLine(advice: string): string {
  const variables = "ENDPOINT and TOKEN set, or the signal_url in ENDPOINT";
  return join(advice, variables, workingLines.wget.header.exitCode);
}
