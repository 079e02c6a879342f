// The mistakes in the parts of userdata for cloud-init that would waste a boot.
import { quote } from "../text/sanitize.js";
import { checkCloudConfig, parseOrRefuse, type Findings, type Source } from "./cloud-config-checks.js";
import { findPartType, hasWindowsHeader, refuseWrapped } from "./kind.js";
import { refuseMisplacedHeader } from "./lookalikes.js";
import type { Part } from "./mime.js";
import { findRebootDelay, readShebang, warnOfErrexit } from "./shell-script.js";
import { gunzip, unifyLineEnds, UNPACKED_LIMIT_BYTES } from "./text.js";
import { unusable } from "./wrapping.js";
import { YAML_LIMIT_CHARACTERS } from "./yaml.js";

const GZIP_TYPE = /^application\/(gzip|x-gzip|x-gunzip|x-compress)/;
const HANDLED_TYPE = /^text\/(cloud-(boothook|config-archive|config-jsonp)|part-handler|x-include(-once)?-url)$/;
const NO_FINDINGS: Findings = { warnings: [], rebootDelaySeconds: 0 };

function checkScript({ text, subject }: Source): Findings {
  const [firstLine = ""] = text.split("\n", 1);
  const warnings = firstLine.startsWith("#!") ? warnOfErrexit(subject, text, readShebang(firstLine)) : [];
  return { warnings, rebootDelaySeconds: findRebootDelay(text) };
}

/** What a template renders to needs a header too. Directives may stand before it, or choose it. */
function checkTemplate({ text, subject, skippedLines }: Source): Findings {
  const rendered = text.trimStart().replace(/^.*\n/, "");
  const isKnown = findPartType(rendered) !== undefined || /^(\{|$)/.test(rendered.trimStart());
  if (isKnown) return NO_FINDINGS;
  const detail = `${subject} is a template with no #cloud-config or #! on line ${skippedLines + 2}, so cloud-init would ignore it.`;
  throw unusable("misplaced_header", detail, "Put that header right below ## template: jinja.");
}

function checkPart(declaredType: string, source: Source): Findings {
  const { text, subject, skippedLines } = source;
  refuseWrapped(text);
  if (hasWindowsHeader(text)) {
    const detail = `${subject} is for cloudbase-init, which would not run the part that reports.`;
    throw unusable("unsupported_kind", detail, "Wrap the Windows script alone, and put the answer into your MIME.");
  }
  // For these types, cloud-init goes by the first line.
  const isOpen = ["text/plain", "text/x-not-multipart", "text/x-shellscript"].includes(declaredType);
  const type = (isOpen ? findPartType(text) : undefined) ?? declaredType;
  if (type === "text/cloud-config") return checkCloudConfig(source);
  if (type === "text/jinja2") return checkTemplate(source);
  if (type.startsWith("text/x-shellscript")) return checkScript(source);
  if (type === "text/cloud-config-archive") parseOrRefuse(source, "list");
  if (type === "text/plain") refuseMisplacedHeader(text, skippedLines, subject);
  if (type.startsWith("text/") && !HANDLED_TYPE.test(type) && text.trim() !== "") {
    const detail = `${subject} has a type that cloud-init does not know, so the machine will fail. Correct its Content-Type or its first line. A part for another program needs a type under application/.`;
    return { ...NO_FINDINGS, warnings: [{ code: "unhandled_part", detail }] };
  }
  if (!type.startsWith("text/x-include")) return NO_FINDINGS;
  const detail = `${subject} is an #include. If a URL in it cannot be fetched, cloud-init runs no part, and so nothing reports.`;
  return { ...NO_FINDINGS, warnings: [{ code: "include_can_abort", detail }] };
}

interface TextPart {
  readonly type: string;
  readonly source: Source;
}

/** `skippedLines` is null when the parts came as MIME, and are spoken of by their numbers. */
export function readParts(parts: readonly Part[], skippedLines: number | null): TextPart[] {
  let unpackedBytes = 0;
  return parts.map(({ type, fileName, content }, index) => {
    const isPacked = GZIP_TYPE.test(type);
    const bytes = isPacked ? gunzip(content, Math.max(1, UNPACKED_LIMIT_BYTES - unpackedBytes)) : content;
    unpackedBytes += bytes.length;
    const subject =
      skippedLines === null ? `Part ${index + 1}${fileName === null ? "" : `, ${quote(fileName)},`}` : "The userdata";
    const source = { text: unifyLineEnds(bytes.toString()), subject, skippedLines: skippedLines ?? 0 };
    return { type: isPacked ? "text/plain" : type, source };
  });
}

export function checkParts(parts: readonly TextPart[]): Findings[] {
  const mayHandleAnyType = parts.some(({ type, source }) =>
    [type, findPartType(source.text)].includes("text/part-handler"),
  );
  let checkedCharacters = 0;
  return parts.map(({ type, source }) => {
    checkedCharacters += source.text.length;
    // The limit on parsing is for all the parts together.
    if (checkedCharacters > YAML_LIMIT_CHARACTERS && parts.length > 1) return NO_FINDINGS;
    const findings = checkPart(type, source);
    return {
      ...findings,
      warnings: findings.warnings.filter(({ code }) => !(mayHandleAnyType && code === "unhandled_part")),
    };
  });
}
