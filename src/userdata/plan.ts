// Makes the plan for wrapping a body in the format that was asked for, or refuses it. No handle is needed.
import { boothookPlan, planMime, planOneDocument } from "./formats/cloud-init.js";
import { planEc2Windows, planPowerShellForEc2 } from "./formats/ec2-windows.js";
import { planIgnition } from "./formats/ignition.js";
import { planPowerShell } from "./formats/powershell.js";
import { planScript } from "./formats/sh.js";
import { findForm, isMime, type Form } from "./kind.js";
import { makePart, splitMime } from "./mime.js";
import { decodeText, gunzip, isGzip, findLineNumber, trimLayout, unifyLineEnds } from "./text.js";
import type { UserdataFormat } from "./vocabulary.js";
import { invalidUserdata, type Plan, type Warning } from "./wrapping.js";

/** Terraform's directives and references, Jinja's, and ERB's. */
const TEMPLATE_DIRECTIVE =
  /%\{~? ?(if|for|else|endif|endfor)\b|\$\{(var|local|module)\.|\{%-? ?(if|for|set|endif|endfor)\b|<%=/;
const JINJA_HEADER = /^## template: jinja/im;

function warnOfTemplate(text: string, skippedLines: number): Warning[] {
  const offset = text.search(TEMPLATE_DIRECTIVE);
  const jinjaBelowHeader = /^#cloud-config.*\n## ?template: ?jinja/i.test(text);
  if (jinjaBelowHeader) {
    const detail = "## template: jinja counts only as the first line, so cloud-init will not render this template.";
    return [{ code: "unrendered_template", detail }];
  }
  if (offset === -1 || (text[offset] === "{" && JINJA_HEADER.test(text))) return [];
  const detail = `Line ${skippedLines + findLineNumber(text, offset)} has a template's directive. Render the template first, and wrap the result.`;
  return [{ code: "unrendered_template", detail }];
}

function warnOfShebang(text: string, shebang: string | null): Warning[] {
  if (shebang === null) return [{ code: "no_shebang", detail: "The script has no #! line, so it is taken for sh." }];
  if (text.startsWith("#!")) return [];
  return [
    { code: "misplaced_shebang", detail: "The #! line is misspelt, or is not the first. It is honoured all the same." },
  ];
}

const addWarnings = (plan: Plan, warnings: readonly Warning[]): Plan => ({
  ...plan,
  warnings: [...warnings, ...plan.warnings],
});

const FORM_NAMES: Record<Form["name"], string> = {
  script: "a script",
  "cloud-init": "for cloud-init",
  mime: "MIME for cloud-init",
  ignition: "an Ignition config",
  powershell: "PowerShell or batch for cloudbase-init",
  "ec2-windows": "for EC2Launch",
};

const wrongKind = (what: string, format: UserdataFormat | undefined) =>
  invalidUserdata(
    "wrong_kind",
    `The userdata is ${what}, which the format ${format ?? ""} does not take.`,
    "Leave the format out, and the body's kind decides.",
  );

/** cloud-init runs a script part only if its first line is the #! line. */
function planScriptAsMime(text: string, shebang: string | null, skippedLines: number): Plan {
  const script = text.startsWith("#!") ? text : `${shebang ?? "#!/bin/sh"}\n${text}`;
  return planMime([makePart("text/x-shellscript", script)], skippedLines);
}

/** Gives nothing when the form cannot be had in that format. */
async function planForm(
  form: Form,
  text: string,
  skippedLines: number,
  format?: UserdataFormat,
): Promise<Plan | undefined> {
  const isAsked = (own: UserdataFormat) => (format ?? own) === own;
  switch (form.name) {
    case "script":
      if (format === "mime") return { ...planScriptAsMime(text, form.shebang, skippedLines), kind: "script" };
      if (format === "cloud-config" || isAsked("sh"))
        return planScript(text, form.shebang, format === "cloud-config" ? format : "sh");
      return undefined;
    case "cloud-init":
      if (format === "cloud-config" && form.type === "text/cloud-config")
        return planOneDocument({ text, subject: "The userdata", skippedLines });
      return isAsked("mime") ? planMime([makePart(form.type, text)], skippedLines) : undefined;
    case "mime":
      return isAsked("mime") ? planMime(await splitMime(text), null) : undefined;
    case "ignition":
      return isAsked("ignition") ? planIgnition(text) : undefined;
    case "powershell":
      if (format === "ec2-windows") return planPowerShellForEc2(text);
      return isAsked("powershell") ? planPowerShell(text) : undefined;
    case "ec2-windows":
      return isAsked("ec2-windows") ? planEc2Windows(text, skippedLines) : undefined;
  }
}

function planEmpty(format: UserdataFormat | undefined): Plan {
  if (format === "mime") return planMime([], null);
  if (format === "boothook") return boothookPlan;
  const hint = "Send it as the request's body. To wait for a plain image's boot, use the format mime.";
  throw invalidUserdata("empty_script", "The userdata is empty.", hint);
}

export async function planUserdata(body: Buffer, format?: UserdataFormat): Promise<Plan> {
  const isPacked = isGzip(body);
  const saved = decodeText(isPacked ? gunzip(body) : body);
  // In MIME, a part's line ends belong to the part.
  const keepsLineEnds = saved.includes("\n") && isMime(saved.trimStart());
  const { text: trimmed, skippedLines, warnings } = trimLayout(keepsLineEnds ? saved : unifyLineEnds(saved));
  if (trimmed === "") return planEmpty(format);

  // Blanks before a header would hide it from the kernel, and from some boot agents.
  const text = trimmed.replace(/^\s+(?=#)/, "") + (trimmed.endsWith("\n") ? "" : "\n");
  const form = findForm(text, format === "powershell" || format === "ec2-windows", skippedLines);
  warnings.push(...warnOfTemplate(text, skippedLines));
  if (form.name === "script") warnings.push(...warnOfShebang(text, form.shebang));

  // Of the boot agents on Linux, only cloud-init unpacks a script.
  if (isPacked && form.name === "script") {
    if (format !== undefined && format !== "mime") throw wrongKind("gzip for cloud-init", format);
    return addWarnings(planScriptAsMime(text, form.shebang, skippedLines), warnings);
  }
  const plan = await planForm(form, text, skippedLines, format);
  if (plan === undefined) throw wrongKind(FORM_NAMES[form.name], format);
  return addWarnings(plan, warnings);
}
