// Renders the PowerShell text that installs the agent in guest/windows on a machine, and has it run the user's scripts.
// It is always packed, since the agent alone would fill EC2's 16 KB. So it holds none of the tags that EC2's agents look
// for, and is all ASCII: 5.1 reads a file without a byte-order mark in the local code page.
import { unescape } from "node:querystring";
import { guestPrograms } from "../guest-programs.js";
import { reportsItself } from "../shell-script.js";
import { gzip, toBase64Lines } from "../text.js";
import { alreadyWrapped, invalidUserdata, WRAPPER_MARK, type Wrapping } from "../wrapping.js";
import { isBatchComment, toBatchFile } from "./batch.js";
import { gzipTightly } from "./tight-gzip.js";

/** `done` ends the script well. The others are the stage that the machine is in until the script runs again. */
export type ExitCodes = Readonly<Record<number, "done" | "rebooting" | "waiting for the next boot">>;

export interface WindowsScript {
  readonly language: "powershell" | "batch";
  readonly text: string;
  /** The exit codes beside 0 that are no failure to its boot agent. */
  readonly codes: ExitCodes;
  /** Its boot agent runs it at every boot. */
  readonly repeats: boolean;
}

export interface WindowsJob {
  /** In the order in which they run. */
  readonly scripts: readonly WindowsScript[];
  /** A machine that has reported sends nothing when its scripts run again. */
  readonly reportsOnce: boolean;
}

/** The wrapper shares the script's process. One of these would end both, and the other would hide a failure from it. */
const HIDDEN_EXIT = /\.SetShouldExit\(|Environment\]::Exit\(/i;

export function refuseUnwatchable(scripts: readonly WindowsScript[]): void {
  for (const [index, { language, text }] of scripts.entries()) {
    const lines = text.split("\n").map((line) => line.trim());
    if (lines.includes(WRAPPER_MARK)) throw alreadyWrapped();
    const found = lines.findIndex((line) => !line.startsWith("#") && HIDDEN_EXIT.test(line));
    if (language === "batch" || found === -1) continue;
    const place = `Line ${found + 1}${scripts.length > 1 ? ` of script ${index + 1}` : ""}`;
    const detail = `${place} calls SetShouldExit or [Environment]::Exit, whose code the wrapper cannot see.`;
    throw invalidUserdata("hidden_exit", detail, "Use exit N instead.");
  }
}

const nameFile = ({ language }: WindowsScript, index: number) =>
  `script${index + 1}.${language === "batch" ? "cmd" : "ps1"}`;

/** .NET takes no user or password from a proxy's URL. With no `url`, no proxy is used. */
function splitProxy(proxy: string): { url?: string; user?: string; password?: string } {
  if (proxy === "none") return {};
  const { origin, username, password } = new URL(proxy);
  return { url: origin, user: unescape(username), password: unescape(password) };
}

/** Windows takes a command's name in any letter case. */
const namesResultHelper = ({ text }: WindowsScript) =>
  text.split("\n").some((line) => !isBatchComment(line) && reportsItself(line.toLowerCase()));

function renderSettings(wrapping: Wrapping, { scripts, reportsOnce }: WindowsJob): string {
  return JSON.stringify({
    token: wrapping.token,
    endpoint: wrapping.endpoint,
    key: wrapping.stateKey,
    sendsId: wrapping.sendsHostName,
    logs: wrapping.logs,
    proxy: wrapping.proxy === null ? undefined : splitProxy(wrapping.proxy),
    certificates: wrapping.certificates.length > 0 ? wrapping.certificates : undefined,
    ...(wrapping.ready.length > 0 && { ready: wrapping.ready, readyTimeout: wrapping.readyTimeoutSeconds }),
    reportsOnce,
    reportsItself: scripts.some(namesResultHelper),
    scripts: scripts.map((script, index) => ({
      file: nameFile(script, index),
      codes: script.codes,
      repeats: script.repeats,
    })),
  });
}

/** What would end a here-string, for which PowerShell also takes curly quotes, and what it might change in one. */
const UNSAFE_IN_HERE_STRING = /[%\r]|(?<=['\u2018-\u201b])@/g;

const renderFile = (name: string, text: string) =>
  `'${name}' = @'\n${text.replace(UNSAFE_IN_HERE_STRING, encodeURIComponent)}\n'@\n`;

/** Leaves out the parts of the agent that this userdata has no use for. */
function renderAgent(wrapping: Wrapping, { scripts }: WindowsJob): string {
  const needs: Record<string, boolean> = {
    proxy: wrapping.proxy !== null,
    certificates: wrapping.certificates.length > 0,
    ready: wrapping.ready.length > 0,
    several: scripts.length > 1,
    batch: scripts.some(({ language }) => language === "batch"),
  };
  return guestPrograms["windows/agent.ps1"].replace(
    /<#with (\w+)#>\n([^]*?)<#end#>\n?/g,
    (_, need: string, part: string) => (needs[need] === true ? part : ""),
  );
}

function renderInstaller(wrapping: Wrapping, job: WindowsJob): string {
  const scripts = job.scripts.map((script, index) =>
    renderFile(nameFile(script, index), script.language === "batch" ? toBatchFile(script.text) : script.text),
  );
  const programs = [renderFile("agent.ps1", renderAgent(wrapping, job))];
  if (wrapping.ready.length > 0) programs.push(renderFile("checks.ps1", guestPrograms["windows/checks.ps1"]));
  if (wrapping.certificates.length > 0)
    programs.push(renderFile("ca.cs", guestPrograms["windows/ca.cs"].replace(/^\/\/.*\n/gm, "")));
  return [
    `$key='${wrapping.stateKey}'\n$files=@{\n${renderFile("settings.json", renderSettings(wrapping, job))}`,
    scripts.join(""),
    `${programs.join("")}}\n${guestPrograms["windows/install.ps1"]}`,
  ].join("");
}

/** In base64, this many bytes leave 2 KB of EC2's 16 to the rest of the userdata. */
const ROOMY_BYTES = 10_500;

function pack(installer: string): string {
  const quick = gzip(installer);
  // The smaller gzip is slow, so it is made only where room is short.
  const bytes = quick.length > ROOMY_BYTES ? gzipTightly(installer) : quick;
  // The lines are long, since YAML indents each.
  return `$packed = '\n${toBase64Lines(bytes, 4000)}'\n${guestPrograms["windows/unpack.ps1"]}`;
}

/**
 * Renders the PowerShell that stands in for one script. That for the first carries the agent and all the scripts, so
 * that they are packed together. The blank line ends what cloudbase-init searches for a MIME header.
 */
export function renderStep(wrapping: Wrapping, job: WindowsJob, index: number): string {
  const givesAgent =
    index === 0
      ? pack(renderInstaller(wrapping, job))
      : `$key = '${wrapping.stateKey}'\n${guestPrograms["windows/find.ps1"]}`;
  return `${WRAPPER_MARK}\n\n& (& {\n${givesAgent}}) run ${index + 1} @args\nexit $LASTEXITCODE\n`;
}
