// Renders the PowerShell text that installs the agent in guest/windows on a machine, and has it run the user's scripts.
// It is always packed, since the agent alone would fill EC2's 16 KB. So it holds none of the tags that EC2's agents look
// for, and is all ASCII: 5.1 reads a file without a byte-order mark in the local code page.
import { unescape } from "node:querystring";
import { guestPrograms } from "../guest-programs.js";
import { reportsItself } from "../shell-script.js";
import { gzip, toBase64Lines } from "../text.js";
import { alreadyWrapped, invalidUserdata, WRAPPER_MARK, type Wrapping } from "../wrapping.js";
import { isBatchComment, toBatchFile } from "./batch.js";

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
    sendsLog: wrapping.logs !== "none",
    proxy: wrapping.proxy === null ? null : splitProxy(wrapping.proxy),
    certificates: wrapping.certificates,
    ready: wrapping.ready,
    readyTimeout: wrapping.readyTimeoutSeconds,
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

const quoteFile = (text: string) => `@'\n${text.replace(UNSAFE_IN_HERE_STRING, encodeURIComponent)}\n'@`;

function renderInstaller(wrapping: Wrapping, job: WindowsJob): string {
  const files: [name: string, text: string][] = [
    ["settings.json", renderSettings(wrapping, job)],
    ["agent.ps1", guestPrograms["windows/agent.ps1"]],
    ...job.scripts.map((script, index): [string, string] => [
      nameFile(script, index),
      script.language === "batch" ? toBatchFile(script.text) : script.text,
    ]),
  ];
  if (wrapping.ready.length > 0) files.push(["checks.ps1", guestPrograms["windows/checks.ps1"]]);
  if (wrapping.certificates.length > 0)
    files.push(["ca.cs", guestPrograms["windows/ca.cs"].replace(/^\/\/.*\n/gm, "")]);
  const entries = files.map(([name, text]) => `'${name}' = ${quoteFile(text)}\n`).join("");
  return `$key = '${wrapping.stateKey}'\n$files = @{\n${entries}}\n${guestPrograms["windows/install.ps1"]}`;
}

/** The lines are long, since YAML indents each. */
const pack = (program: string) =>
  `$packed = '\n${toBase64Lines(gzip(program), 900)}'\n${guestPrograms["windows/unpack.ps1"]}`;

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
