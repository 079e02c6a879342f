// What kind of userdata a text is, from its header. Text with no header is shell, unless it is recognisably not.
import { refuseLookalikes } from "./lookalikes.js";
import { commandLines } from "./shell-script.js";
import { alreadyWrapped, unusable, WRAPPER_MARK } from "./wrapping.js";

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
export const hasEc2Tags = (text: string) => EC2_TAG.test(commandLines(text)[0] ?? "");

const hasEc2Tasks = (text: string) =>
  /^tasks:/m.test(text) &&
  /^[ -]{1,20}task: /m.test(text) &&
  /^(---|version:\s|tasks:)/.test(commandLines(text)[0] ?? "");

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
    throw unusable("unsupported_kind", "This is an iPXE script.", "Wrap the userdata of the system that it boots.");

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
