// Renders the shell text that installs one of the agents in guest/sh on a machine, and starts it.
import { shellQuote } from "../../text/sanitize.js";
import { guestPrograms } from "../guest-programs.js";
import type { ReadyCheck } from "../ready.js";
import { toBase64Lines } from "../text.js";
import { WRAPPER_MARK, type Wrapping } from "../wrapping.js";
import { renderDense, renderPacked } from "./packed-sh.js";

export interface Agent {
  /** Our programs, by their names on the machine. One is `agent`. */
  readonly programs: Readonly<Record<string, string>>;
  /** Besides those that every agent has. guest/sh/settings.example.sh describes them all. */
  readonly settings: Readonly<Record<string, string | number>>;
  readonly script?: string;
}

/** Quotes a value as one word of the shell, in printable ASCII, with no line that could end a here-document. */
function quoteValue(value: string | number): string {
  const bytes = Buffer.from(String(value)).toString("latin1");
  const toOctal = (byte: string) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const isPrintable = /^[ -~]*$/.test(bytes);
  // MIME takes lines of up to 998 characters as they are, and an escaped byte takes up to five.
  const pieces = bytes.match(isPrintable && !bytes.includes("'") ? /[^]{1,600}/g : /[^]{1,120}/g) ?? [""];
  const quoted = pieces.map((piece) => shellQuote(isPrintable ? piece : piece.replace(/[^ -[\]-~]/g, toOctal)));
  return isPrintable ? quoted.join("\\\n") : `"$(printf %b ${quoted.join("\\\n")})"`;
}

function renderCheck(check: ReadyCheck): string {
  const values = check.type === "tcp" ? [check.host, check.port] : [check.target];
  return `await ${quoteValue(check.name)} check_${check.type} \\\n${values.map(quoteValue).join(" ")} &&\n`;
}

function renderSettings(wrapping: Wrapping, agent: Agent): string {
  const values = {
    token: wrapping.token,
    endpoint: wrapping.endpoint,
    key: wrapping.stateKey,
    sends_id: wrapping.sendsHostName ? "yes" : "",
    proxy: wrapping.proxy ?? "",
    logs: wrapping.logs,
    ready_timeout: wrapping.readyTimeoutSeconds,
    ...agent.settings,
  };
  const assignments = Object.entries(values).map(([name, value]) => `${name}=${quoteValue(value)}\n`);
  if (wrapping.ready.length > 0) assignments.push(". ./ready\n");
  return `${assignments.join("")}ready_checks() {\n${wrapping.ready.map(renderCheck).join("")}:\n}\n`;
}

const renderPem = (base64: string) =>
  `-----BEGIN CERTIFICATE-----\n${toBase64Lines(Buffer.from(base64, "base64"), 64)}-----END CERTIFICATE-----\n`;

const saveFiles = (files: Readonly<Record<string, string>>) =>
  Object.entries(files)
    .filter(([, text]) => text !== "")
    .map(([name, text]) => `save ${name} <<'END' || return\n${text}END\n`)
    .join("");

/** Renders what is particular to this userdata, as a function that writes it to the disk. */
function renderUserFiles(wrapping: Wrapping, agent: Agent): string {
  const files = saveFiles({
    settings: renderSettings(wrapping, agent),
    ca: wrapping.certificates.map(renderPem).join(""),
  });
  // The script comes from quotes, since dash drops a byte from a here-document's line that begins like its delimiter
  // and goes on outside ASCII.
  const script = agent.script === undefined ? "" : `printf %s ${shellQuote(agent.script)} | save script\n`;
  return `save_userdata() {\n${files}${script}}\n`;
}

/** There are only a few sets of programs, and packing one takes most of a wrapping's time. */
const packedPrograms = new Map<string, string>();

function packOnce(programs: string): string {
  const packed = packedPrograms.get(programs) ?? renderPacked(programs);
  packedPrograms.set(programs, packed);
  return packed;
}

/**
 * Renders lines of sh that replace their shell with the agent. Without a script, they are printable ASCII. Our programs
 * are always packed, since they alone would fill the room. The settings and the script are only when `isPacked`.
 */
export function renderInstaller(wrapping: Wrapping, agent: Agent, isPacked: boolean): string {
  const userFiles = renderUserFiles(wrapping, agent);
  const ready = wrapping.ready.length > 0 ? guestPrograms["sh/ready.sh"] : "";
  const programs = `${guestPrograms["sh/install.sh"]}save_programs() {\n${saveFiles({ ...agent.programs, ready })}}\n`;
  const definitions = isPacked ? renderDense(userFiles + programs) : userFiles + packOnce(programs);
  // Options can come from the caller or from SHELLOPTS. They would show the token, or change what these lines do.
  return `${WRAPPER_MARK}\nset +aCefvx\n${definitions}install_agent ${wrapping.stateKey} start "$@"\n`;
}
