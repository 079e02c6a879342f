// Tells what kind of userdata a text is, from its header. Text with no header is taken for shell, unless it is
// recognisably something else: run as shell, much of that would do nothing, and so report success.
import { isUtf8 } from "node:buffer";
import { listCommandLines } from "./shell-script.js";
import { isGzip } from "./text.js";
import { alreadyWrapped, invalidUserdata, WRAPPER_MARK } from "./wrapping.js";

const CLOUD_CONFIG_KEY = new RegExp(
  `^[ {]{0,8}"?(${[
    "runcmd|bootcmd|write_files|packages|package_update|package_upgrade|users|ssh_authorized_keys|chpasswd|ssh_pwauth",
    "hostname|fqdn|timezone|power_state|final_message|mounts|apt|yum_repos|ntp|manage_etc_hosts|growpart",
  ].join("|")})"?:`,
  "m",
);

/**
 * Not `update-alternatives` or `start-stop-daemon`: a cmdlet has capitals, or one of the nouns that scripts use most.
 */
const POWERSHELL_LINES = [
  /(^|\()(Add|Copy|Disable|Enable|Expand|Get|Import|Install|Invoke|Move|New|Out|Register|Remove|Rename|Restart|Set|Start|Stop|Test|Write)-[A-Z]/,
  /^(write-(host|output)|new-item|set-(executionpolicy|content|itemproperty)|invoke-(webrequest|expression))\b/i,
  /^\$[\w:]+ ?=|^\[[\w.]+\]::|^param ?\(|^\[CmdletBinding/i,
];

function isBase64OfUserdata(text: string): boolean {
  const letters = text.replace(/\n/g, "").trim();
  if (!/^[A-Za-z0-9+/]{12,}={0,2}$/.test(letters)) return false;
  const bytes = Buffer.from(letters, "base64");
  if (isGzip(bytes) || bytes.readUInt16LE() === 0xfeff) return true;
  // Without its NUL bytes, PowerShell's UTF-16 is text too.
  return isUtf8(bytes) && /\s/.test(bytes.toString()) && !/[^\P{Cc}\0\t\r\n]/u.test(bytes.toString());
}

export function refuseMisplacedHeader(text: string, skippedLines: number, subject = "The userdata"): void {
  const lines = text.split("\n", 1000).map((line) => line.trim().slice(0, 100));
  // In a script, such a key can stand only inside quotes or a here-document. A line of text may precede a pasted one.
  const commands = listCommandLines(text);
  const [first = "", second = ""] = commands;
  const beginsAsYaml =
    /^(---|\{$|\{"|[\w-]+:(\s|$)|\{%)/.test(first) || (!/["']/.test(first) && CLOUD_CONFIG_KEY.test(second));
  const isYaml = beginsAsYaml && commands.some((line) => CLOUD_CONFIG_KEY.test(line));
  const isComment = (line: string) => line === "" || line === "---" || line.startsWith("#");
  const header = lines.findIndex((line) =>
    /^#(cloud-config|cloud-boothook|include(-once)?$|# template: jinja)/i.test(line),
  );
  const isHeaderInComments = header !== -1 && lines.slice(0, header).every(isComment) && !lines[0]?.startsWith("#!");
  if (!isYaml && !isHeaderInComments) return;

  const hint =
    "Make #cloud-config the very first line, with no space in it. A template has ## template: jinja above it.";
  const misspelt = lines.findIndex((line) => /^#* ?(cloud|could)[\w -]{0,12}$|^#+ ?template ?: ?jinja/i.test(line));
  const [index, fault] =
    misspelt !== -1 && (header === -1 || misspelt < header)
      ? [misspelt, "has a misspelt header"]
      : header === -1
        ? [0, "looks like a cloud-config, but has no header"]
        : [header, "has its header below other lines"];
  const detail = `${subject} ${fault}, on line ${skippedLines + index + 1}, so cloud-init would ignore it.`;
  throw invalidUserdata("misplaced_header", detail, hint);
}

const KNOWN_KINDS = "Send a script, a cloud-config, MIME, Ignition, PowerShell or EC2Launch's YAML.";

/** Says what the text looks like, and what to do about it. */
function nameOtherKind(text: string, lines: readonly string[]): [string, string] | undefined {
  const [first = ""] = lines;
  if (first.startsWith("```")) return ["a block of Markdown", "Remove the lines of backticks around it."];
  if (lines.some((line) => /^\{? ?"ignition" ?:/.test(line)))
    return ["Ignition with other lines above it", "Remove them, since JSON has no comments."];
  if (/^variant:/m.test(text) && /^version:/m.test(text))
    return ["Butane", "Turn it into Ignition with butane, and wrap that."];
  if (/^(\{|\[) ?("[^"]*" ?[:,\]]|\{|[}\]]?$)/.test(first) && /^[{[]\s*["{}\]]/.test(text.trimStart()))
    return ["JSON other than Ignition", KNOWN_KINDS];
  if (/^\[\[?[\w."-]+\]\]?$/.test(first) || /^[\w.-]+ = \S/.test(first)) return ["TOML or INI settings", KNOWN_KINDS];
  if (/^(---|%YAML|[\w.-]+:(\s|$)|-\s)/.test(first)) return ["YAML other than a cloud-config", KNOWN_KINDS];
  if (lines.includes("<powershell>")) return ["EC2's tags with other text above them", "Remove that text."];
  if (/^<[?!]?[a-z]/i.test(first)) return ["XML", KNOWN_KINDS];
  if (/^(import [\w.]+$|from [\w.]+ import )/.test(first)) return ["Python", "Give it a #! line."];
  return undefined;
}

function hasNoCommand(lines: readonly string[]): boolean {
  const statements = lines.flatMap((line) => line.split(";")).filter((statement) => statement.trim() !== "");
  const isSetting = (statement: string) => /^ ?(export )?[\w.-]+=/.test(statement) && !/\$\(|`|&&/.test(statement);
  // `NAME=value command` is a command, but an appliance's value may hold spaces too.
  const runsCommand = (statement: string, index: number) =>
    (index === statements.length - 1 || /^ ?[A-Z_]+=/.test(statement)) &&
    /=([^\s"']*|"[^"]*"|'[^']*') +[^\s#=]+( |$)/.test(statement);
  return statements.every(isSetting) && !statements.some(runsCommand);
}

/** Throws the refusal for a text that must not be run as a script. */
function refuseLookalikes(
  text: string,
  { hasShebang, isPowerShell, skippedLines }: { hasShebang: boolean; isPowerShell: boolean; skippedLines: number },
): void {
  if (!hasShebang || /^#!.*\n+#cloud-config/i.test(text)) refuseMisplacedHeader(text, skippedLines);
  if (hasShebang) return;
  if (isBase64OfUserdata(text)) {
    const hint = "Send it decoded. The parameter encoding=base64 encodes the answer.";
    throw invalidUserdata("base64", "This is the base64 of userdata.", hint);
  }
  const lines = listCommandLines(text);
  const other = nameOtherKind(text, lines);
  if (other !== undefined) throw invalidUserdata("unsupported_kind", `This looks like ${other[0]}.`, other[1]);
  if (isPowerShell) return;

  if (/^@?echo off\b/i.test(lines[0] ?? "")) {
    const hint = "Make rem cmd its first line for cloudbase-init, or put it in EC2's script tags.";
    throw invalidUserdata("wrong_kind", "This is a batch file with no header.", hint);
  }
  if (/^#(requires +-|ps1)/im.test(text) || lines.some((line) => POWERSHELL_LINES.some((form) => form.test(line)))) {
    const hint =
      "Use the format powershell for cloudbase-init, or ec2-windows for EC2. If it is sh, give it a #! line.";
    throw invalidUserdata("wrong_kind", "This looks like PowerShell, but has no header that says so.", hint);
  }
  if (hasNoCommand(lines)) {
    const hint = "An appliance's settings cannot be wrapped. If this is a script after all, give it a #! line.";
    throw invalidUserdata("unsupported_kind", "This looks like settings or comments, with no command.", hint);
  }
}

/** cloud-init's headers, which it takes in any letter case, and the types of their parts. The longest comes first. */
const CLOUD_INIT_HEADERS = [
  ["#cloud-config-archive", "text/cloud-config-archive"],
  ["#cloud-config-jsonp", "text/cloud-config-jsonp"],
  ["#cloud-config", "text/cloud-config"],
  ["#cloud-boothook", "text/cloud-boothook"],
  ["#include-once", "text/x-include-once-url"],
  ["#include", "text/x-include-url"],
  ["#part-handler", "text/part-handler"],
  ["## template: jinja", "text/jinja2"],
] as const;

export type Form =
  /** `shebang` is its #! line, wherever that stands. */
  | { readonly name: "script"; readonly shebang: string | null }
  | { readonly name: "cloud-init"; readonly type: string }
  | { readonly name: "mime" | "ignition" | "powershell" | "ec2-windows" };

export function findPartType(text: string): string | undefined {
  const beginning = text.trimStart().slice(0, 30).toLowerCase();
  if (beginning.startsWith("#!")) return "text/x-shellscript";
  return CLOUD_INIT_HEADERS.find(([header]) => beginning.startsWith(header))?.[1];
}

export const hasBatchHeader = (text: string) => /^rem[ \t]+cmd\s/i.test(text.trimStart());

export const hasWindowsHeader = (text: string) =>
  /^#ps1(_sysnative|_x86)?\s/i.test(text.trimStart()) || hasBatchHeader(text);

export function refuseWrapped(text: string): void {
  if (text.trimStart().split("\n", 3).includes(WRAPPER_MARK)) throw alreadyWrapped();
}

export function isMime(text: string): boolean {
  const [head = ""] = text.slice(0, 4096).split(/\r?\n\r?\n/, 1);
  return /^(From |[\w-]+:)/.test(head) && /^(mime-version:|content-type: *multipart\/)/im.test(head);
}

const EC2_TAG = /^<(powershell|script|persist|powershellArguments|runAsLocalSystem|detach)>/i;

/** Comments may come first. A tag further down is more likely a web page's, which a script writes. */
export const hasEc2Tags = (text: string) => EC2_TAG.test(listCommandLines(text)[0] ?? "");

const hasEc2Tasks = (text: string) =>
  /^tasks:/m.test(text) &&
  /^[ -]{1,20}task: /m.test(text) &&
  /^(---|version:\s|tasks:)/.test(listCommandLines(text)[0] ?? "");

/** As in `# !/bin/bash`. Left to sh, a script for bash could skip its own checks. */
const MISSPELT_SHEBANG = /^(?:# +!|#|!#?)(\/(?:usr\/)?bin\/(?:env )?\w+(?: -\w+)?)$/;

function findShebang(text: string): string | null {
  const lines = text.split("\n", 200).map((line) => line.trim());
  const firstCommand = lines.findIndex((line) => line !== "" && !line.startsWith("#"));
  const comments = firstCommand === -1 ? lines : lines.slice(0, firstCommand);
  const meant = MISSPELT_SHEBANG.exec(lines[0] ?? "")?.[1];
  return comments.find((line, index) => (index === 0 ? /^#!/ : /^#! ?\//).test(line)) ?? (meant ? `#!${meant}` : null);
}

/** `isPowerShell` says that the caller has named the language, which a text with no header does not. */
export function findForm(text: string, isPowerShell: boolean, skippedLines: number): Form {
  refuseWrapped(text);
  const beginning = text.trimStart();
  const type = findPartType(beginning);
  if (type !== undefined && type !== "text/x-shellscript") return { name: "cloud-init", type };
  if (hasWindowsHeader(beginning)) return { name: "powershell" };
  if (beginning.startsWith("#!ipxe"))
    throw invalidUserdata(
      "unsupported_kind",
      "This is an iPXE script.",
      "Wrap the userdata of the system that it boots.",
    );

  const shebang = findShebang(beginning);
  if (shebang === null) {
    if (isMime(beginning)) return { name: "mime" };
    if (hasEc2Tags(beginning) || hasEc2Tasks(beginning)) return { name: "ec2-windows" };
    if (/^\{/.test(beginning) && /"ignition"\s*:/.test(beginning)) return { name: "ignition" };
  }
  refuseLookalikes(text, { hasShebang: shebang !== null, isPowerShell, skippedLines });
  if (isPowerShell && (shebang === null || /pwsh|powershell/.test(shebang))) return { name: "powershell" };
  return { name: "script", shebang };
}
