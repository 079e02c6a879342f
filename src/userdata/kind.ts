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

export const hasWindowsHeader = (text: string) => /^(#ps1(_sysnative|_x86)?|rem[ \t]+cmd)\s/i.test(text.trimStart());

export function refuseWrapped(text: string): void {
  if (text.trimStart().split("\n", 3).includes(WRAPPER_MARK)) throw alreadyWrapped();
}

export function isMime(text: string): boolean {
  const [head = ""] = text.slice(0, 4096).split(/\r?\n\r?\n/, 1);
  return /^(From |[\w-]+:)/.test(head) && /^(mime-version:|content-type: *multipart\/)/im.test(head);
}

const EC2_TAG = /^<(powershell|script|persist|powershellArguments|runAsLocalSystem|detach)>/i;

function isEc2Windows(text: string): boolean {
  // EC2's agents look for the tags anywhere, so comments or blank lines may come first.
  const isTagged = commandLines(text).some((line) => EC2_TAG.test(line));
  return isTagged || (/^version: /m.test(text) && /^tasks:/m.test(text) && /^[ -]{1,20}task: /m.test(text));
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

  const lines = beginning.split("\n", 200).map((line) => line.trim());
  const firstCommand = lines.findIndex((line) => line !== "" && !line.startsWith("#"));
  const comments = firstCommand === -1 ? lines : lines.slice(0, firstCommand);
  const shebang = comments.find((line, index) => (index === 0 ? /^#!/ : /^#! ?\//).test(line)) ?? null;
  if (shebang === null) {
    if (isMime(beginning)) return { name: "mime" };
    if (isEc2Windows(beginning)) return { name: "ec2-windows" };
    if (/^\{/.test(beginning) && /"ignition"\s*:/.test(beginning)) return { name: "ignition" };
  }
  refuseLookalikes(text, { hasShebang: shebang !== null, isPowerShell, skippedLines });
  if (isPowerShell && (shebang === null || /pwsh|powershell/.test(shebang))) return { name: "powershell" };
  return { name: "script", shebang };
}
