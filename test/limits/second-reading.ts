// Whether a request says success, read by other parsers than the product's. It is more lenient than the reader about
// form, so it can only show that a success is false, and not that a refusal is.
import { gunzipSync } from "node:zlib";
import { parseTree } from "jsonc-parser";
import type { SignalRequest } from "../../src/signals/signal.js";

type Pair = [name: string, value: string];

const fold = (name: string) => name.trim().toLowerCase().replace(/[_-]/g, "");
const MARKS = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

function bodyText({ body, contentType, contentEncoding }: SignalRequest): string {
  const bytes = contentEncoding === undefined ? body : gunzipSync(body);
  const isMultipart = /^--.*\r?\ncontent-/im.test(bytes.toString("latin1"));
  const declared = isMultipart ? undefined : /charset=(.*)/.exec(contentType ?? "")?.[1];
  return new TextDecoder(MARKS[bytes.toString("hex", 0, 2)] ?? declared).decode(bytes).trim();
}

function jsonPairs(text: string): Pair[] {
  JSON.parse(text);
  return parseTree(text).children.map(({ children: [name, { type, value, offset, length }] }) => [
    name.value,
    type === "string" ? value : text.slice(offset, offset + length),
  ]);
}

/** Every part that stands anywhere in the text, even before the first boundary or after the last. */
function multipartPairs(text: string, boundary: string): Pair[] {
  return `\r\n${text}`.split(`\r\n${boundary}`).flatMap((section): Pair[] => {
    const [, name, value] = /^\r\ncontent-[^]*?\bname="?([^";\r]*)[^]*?\r\n\r\n([^]*)/i.exec(section) ?? [];
    return name === undefined ? [] : [[name, value]];
  });
}

function bodyPairs(text: string): Pair[] {
  const boundary = /^(--.+)\r?\ncontent-/im.exec(text)?.[1];
  if (text === "" || text === "null") return [];
  if (text.startsWith("{") && boundary === undefined) return jsonPairs(text);
  if (boundary !== undefined && /name=/i.test(text)) return multipartPairs(text, boundary);
  return text.includes("=") ? [...new URLSearchParams(text)] : [["status", text]];
}

export function saysSuccess(request: SignalRequest): boolean {
  const query = [...new URLSearchParams(request.query)];
  const isOneField = query.some(([name]) => fold(name) === "body");
  const text = isOneField ? "" : bodyText(request);
  const body = bodyPairs(text);
  const valuesOf = (key: string) =>
    [...query, ...body].filter(([name]) => fold(name) === key).map(([, value]) => value.trim());
  const acceptsBoot = valuesOf("accept").some((word) => word.toLowerCase() === "boot");
  const verdicts = [
    ...valuesOf("status").map((word) => /^(?:success|succeeded|ok)$/i.test(word)),
    ...valuesOf("exitcode").map((code) => /^[+-]?0+(?:\.0+)?$/.test(code)),
  ];
  if (valuesOf("origin").includes("cloudinit")) {
    const isLast = valuesOf("name")[0] === "modules-final" && valuesOf("eventtype")[0] === "finish";
    verdicts.push(
      isLast && (acceptsBoot || verdicts.length > 0),
      ...valuesOf("result").map((result) => result === "SUCCESS" || result === "WARN"),
    );
  }
  if (valuesOf("origin").includes("curtin") && !valuesOf("origin").includes("cloudinit")) {
    const lastSteps = ["cmd-install", "subiquity/Shutdown/copy_logs_to_target"];
    verdicts.push(
      lastSteps.includes(valuesOf("name")[0]) && valuesOf("eventtype")[0] === "finish" && valuesOf("result").length > 0,
      ...valuesOf("result").map((result) => result === "SUCCESS" || result === "WARN"),
    );
  }
  if (verdicts.length > 0) return verdicts.every(Boolean);
  const hasOnly = (names: RegExp) => body.length > 0 && body.every(([name]) => names.test(fold(name)));
  if (text.startsWith("{")) return request.query === "" && hasOnly(/^(?:(?:unique)?id|reason|data)$/);
  if (body.length > 0) return acceptsBoot && hasOnly(/^(?:instanceid|hostname|fqdn|pubkey\w*)$/);
  const isCurl = request.userAgent?.startsWith("curl/");
  return isCurl && request.query === "" && request.body.length === 0 && request.contentType === undefined;
}
