// Text with no header that is not a shell script. Run as one, much of it would do nothing, and so report success.
import { isUtf8 } from "node:buffer";
import { commandLines } from "./shell-script.js";
import { isGzip } from "./text.js";
import { unusable } from "./wrapping.js";

const CLOUD_CONFIG_KEY = new RegExp(
  `^[ {]{0,8}"?(${[
    "runcmd|bootcmd|write_files|packages|package_update|package_upgrade|users|ssh_authorized_keys|chpasswd|ssh_pwauth",
    "hostname|fqdn|timezone|power_state|final_message|mounts|apt|yum_repos|ntp|manage_etc_hosts|growpart",
  ].join("|")})"?:`,
  "m",
);

/** Not `update-alternatives` or `start-stop-daemon`: a cmdlet has capitals, or one of the nouns that scripts use most. */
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
  const commands = commandLines(text);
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
  throw unusable("misplaced_header", detail, hint);
}

const KNOWN_KINDS = "Send a script, a cloud-config, MIME, Ignition, PowerShell or EC2Launch's YAML.";

/** What the text looks like, and what to do about it. */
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
export function refuseLookalikes(
  text: string,
  { hasShebang, isPowerShell, skippedLines }: { hasShebang: boolean; isPowerShell: boolean; skippedLines: number },
): void {
  if (!hasShebang || /^#!.*\n+#cloud-config/i.test(text)) refuseMisplacedHeader(text, skippedLines);
  if (hasShebang) return;
  if (isBase64OfUserdata(text)) {
    const hint = "Send it decoded. The parameter encoding=base64 encodes the answer.";
    throw unusable("base64", "This is the base64 of userdata.", hint);
  }
  const lines = commandLines(text);
  const other = nameOtherKind(text, lines);
  if (other !== undefined) throw unusable("unsupported_kind", `This looks like ${other[0]}.`, other[1]);
  if (isPowerShell) return;

  if (/^@?echo off\b/i.test(lines[0] ?? "")) {
    const hint = "Make rem cmd its first line for cloudbase-init, or put it in EC2's script tags.";
    throw unusable("wrong_kind", "This is a batch file with no header.", hint);
  }
  if (/^#(requires +-|ps1)/im.test(text) || lines.some((line) => POWERSHELL_LINES.some((form) => form.test(line)))) {
    const hint =
      "Use the format powershell for cloudbase-init, or ec2-windows for EC2. If it is sh, give it a #! line.";
    throw unusable("wrong_kind", "This looks like PowerShell, but has no header that says so.", hint);
  }
  if (hasNoCommand(lines)) {
    const hint = "An appliance's settings cannot be wrapped. If this is a script after all, give it a #! line.";
    throw unusable("unsupported_kind", "This looks like settings or comments, with no command.", hint);
  }
}
