// A script and a CA file, as people save them, to clean text or to a refusal that names the cause.
import { X509Certificate } from "node:crypto";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { problem, ProblemError } from "../problems/problem.js";
import { WRAPPER_MARK } from "./wrapping.js";

export type Language = "sh" | "powershell";

function unusable(cause: string, detail: string, hint: string): ProblemError {
  return new ProblemError(problem("invalid_request", detail, { cause, hint }));
}

const SEND_PLAIN = "Send a plain script: sh or any program with a #! line, or PowerShell.";

/** How other kinds of userdata begin. Run as a script, most would be all comments, and so a false success. */
const OTHER_KINDS: readonly [beginning: RegExp, kind: string, hint: string][] = [
  [/^#cloud-config/i, "a cloud-config document", "Send a shell script. The format cloud-config makes the document."],
  [/^#(?:include(?:-once)?\s+https?:|cloud-boothook|part-handler)/i, "a cloud-init directive", SEND_PLAIN],
  [/^## *template: *jinja/i, "a Jinja template", "Render the template first, and wrap the result."],
  [
    /^(?:content-type: *multipart|mime-version:)/i,
    "a MIME archive",
    "Wrap the script before it goes into the archive.",
  ],
  [/^(?:rem\s+cmd\s|@echo\s+off|<script>)/i, "a batch file", SEND_PLAIN],
  [/^<powershell>/i, "PowerShell inside EC2's tags", "Remove the tags, and use the format powershell."],
  [/^#ps1_x86\s/i, "for 32-bit PowerShell", "The wrapper runs under #ps1_sysnative. Remove the first line."],
];

function decode(bytes: Buffer): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw unusable("not_text", `The script is not valid ${encoding.toUpperCase()}.`, "Save it as UTF-8, uncompressed.");
  }
}

function checkKind(beginning: string, language: Language): void {
  for (const [pattern, kind, hint] of OTHER_KINDS) {
    if (pattern.test(beginning)) throw unusable("wrong_kind", `The script is ${kind}, which cannot be wrapped.`, hint);
  }
  if (language === "sh" && /^#(?:ps1(?:_sysnative)?\s|requires\s+-)/i.test(beginning)) {
    throw unusable("wrong_kind", "The script's first line says that it is PowerShell.", "Use the format powershell.");
  }
  if (language === "powershell" && /^#!(?![^\n]*(?:pwsh|powershell))/.test(beginning)) {
    const detail = "The script's #! line names a program other than PowerShell.";
    throw unusable("wrong_kind", detail, "Use the format sh or cloud-config.");
  }
}

/** The wrapper shares the script's process. One of these would end both, and the other would hide a failure from it. */
const HIDDEN_EXIT = /\.SetShouldExit\(|Environment\]::Exit\(/i;

function checkExits(script: string): void {
  const index = script.split("\n").findIndex((line) => !line.trimStart().startsWith("#") && HIDDEN_EXIT.test(line));
  if (index === -1) return;
  const detail = `Line ${index + 1} calls SetShouldExit or [Environment]::Exit, whose code the wrapper cannot see.`;
  throw unusable("hidden_exit", detail, "Use exit N instead.");
}

export function readScript(bytes: Buffer, language: Language): string {
  const saved = decode(bytes);
  if (saved.includes("\0")) {
    const detail = "The script holds NUL bytes: it is binary, or UTF-16 without a byte-order mark.";
    throw unusable("not_text", detail, "Save it as UTF-8.");
  }
  // Beside LF line ends, a lone CR is the script's own business.
  const text = saved.replace(saved.includes("\n") ? /\r\n/g : /\r/g, "\n");
  const beginning = text.trimStart();
  if (beginning === "")
    throw unusable("empty_script", "The script is empty.", "Send the script as the request's body.");
  if (beginning.split("\n", 2)[1] === WRAPPER_MARK)
    throw unusable("already_wrapped", "The script is wrapped already.", "Send the original.");
  checkKind(beginning, language);
  if (language === "powershell") checkExits(text);
  // A template often leaves blanks before the #! line, where the kernel would not see it.
  const script = beginning.startsWith("#!") ? beginning : text;
  return script.endsWith("\n") ? script : `${script}\n`;
}

/** Only the certificates are kept, so nothing else in the file can reach a machine. */
export function readCertificates(pem: string): string[] {
  const hint = "Give the CA's certificate in PEM form, from BEGIN CERTIFICATE to END CERTIFICATE.";
  if (pem.includes("PRIVATE KEY-----")) throw unusable("bad_ca", "The CA holds a private key.", hint);
  const blocks = pem.split("-----BEGIN CERTIFICATE-----").slice(1);
  if (blocks.length === 0) throw unusable("bad_ca", "The CA holds no PEM certificate.", hint);
  return blocks.map((block, index) => {
    const [base64 = ""] = block.split("-----END CERTIFICATE-----");
    try {
      return new X509Certificate(Buffer.from(base64, "base64")).raw.toString("base64");
    } catch {
      throw unusable("bad_ca", `Certificate ${index + 1} of the CA is damaged or cut short.`, hint);
    }
  });
}
