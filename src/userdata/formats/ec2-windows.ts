// Wraps userdata for EC2Launch, whose scripts stand in tags or in the tasks of its YAML. Each script is replaced where
// it stands, in its own language, and the rest stays as written.
import { isMap, isNode, isScalar, isSeq, parse, visit, type Scalar, type YAMLMap } from "yaml";
import { hasEc2Tags } from "../kind.js";
import { findColumnNumber, findLineNumber } from "../text.js";
import { invalidUserdata, type Plan } from "../wrapping.js";
import { readYaml, type YamlMistake } from "../yaml.js";
import { renderBatchLauncher } from "./batch.js";
import { findLanguage, isFor32Bits } from "./powershell.js";
import { refuseUnwatchable, renderStep, type ExitCodes, type WindowsJob, type WindowsScript } from "./windows-agent.js";

/** A script, and the place in the userdata that its wrapper takes. */
export interface Slot extends Omit<WindowsScript, "codes"> {
  readonly isDetached: boolean;
  readonly start: number;
  readonly end: number;
  /** Writes a text that ends with a line end so that it can stand there. */
  readonly quote: (text: string) => string;
}

const makeTagSlot = (language: Slot["language"], text: string, start: number, end: number): Slot => ({
  language,
  text,
  repeats: false,
  isDetached: false,
  start,
  end,
  quote: (wrapper) => `\n${wrapper}`,
});

const SETTING = /<\/(persist|detach|runAsLocalSystem|powershellArguments)>/;
const TAGS_HINT =
  "Give at most one pair each of powershell and script tags, in lower case, with the other tags after them.";

const refuseTags = (detail: string) => invalidUserdata("unsupported_kind", detail, TAGS_HINT);

/**
 * Gives the scripts in the order in which they run: batch first. EC2's agents search for each tag, so this is not XML.
 */
function findTaggedScripts(text: string): Slot[] {
  const slots: Slot[] = [];
  const seen = new Set<string>();
  const opening = /<(powershell|script)>/gi;
  for (let match = opening.exec(text); match !== null; match = opening.exec(text)) {
    const [, tag = ""] = match;
    const place = `The ${tag.toLowerCase()} tag on line ${findLineNumber(text, match.index)}`;
    const [start, end] = [opening.lastIndex, text.indexOf(`</${tag}>`, opening.lastIndex)];
    if (tag !== tag.toLowerCase()) throw refuseTags(`${place} has capitals, so EC2Launch may not run it.`);
    if (end === -1) throw refuseTags(`${place} is not closed, so EC2Launch would not run it.`);
    if (seen.has(tag))
      throw refuseTags(`${place} is the second of its kind, and EC2's agents differ on which they run.`);
    const script = text.slice(start, end).replace(/^[ \t]*\n/, "");
    if (SETTING.test(script)) throw refuseTags(`${place} holds another of EC2's tags, which wrapping would hide.`);
    seen.add(tag);
    opening.lastIndex = end;
    if (script.trim() !== "") slots.push(makeTagSlot(tag === "script" ? "batch" : "powershell", script, start, end));
  }
  if (slots.length === 0)
    throw invalidUserdata("empty_script", "The userdata has EC2's tags, but no script in them.", TAGS_HINT);
  const isOn = (tag: string) => new RegExp(`<${tag}>\\s*true\\s*</${tag}>`, "i").test(text);
  return slots
    .map((slot) => ({ ...slot, repeats: isOn("persist"), isDetached: isOn("detach") }))
    .sort((a, b) => Number(b.language === "batch") - Number(a.language === "batch"));
}

/** Each script after the first adds some 700 bytes, so EC2 would take far fewer. */
const SCRIPT_LIMIT = 100;

interface Source {
  readonly text: string;
  readonly skippedLines: number;
}

function invalidYaml({ skippedLines }: Source, { line, column, what }: YamlMistake): Error {
  const place = `At line ${skippedLines + line}, column ${column}`;
  const detail = `The userdata is not YAML that EC2Launch can read. ${place}, ${what}.`;
  return invalidUserdata("invalid_yaml", detail, "Correct that line, or the one before it.");
}

const findStart = (node: unknown) => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

function invalidNode(source: Source, node: unknown, what: string): Error {
  const offset = findStart(node);
  return invalidYaml(source, {
    line: findLineNumber(source.text, offset),
    column: findColumnNumber(source.text, offset),
    what,
  });
}

function findPair(source: Source, map: YAMLMap, name: string) {
  const [pair, second] = map.items.filter(({ key }) => isScalar(key) && key.value === name);
  if (second !== undefined) throw invalidNode(source, second.key, `the key ${name} comes a second time`);
  return pair;
}

function readWord(source: Source, map: YAMLMap, name: string): string {
  const node = findPair(source, map, name)?.value;
  return isScalar(node) ? String(node.value).toLowerCase() : "";
}

function readMaps(source: Source, parent: unknown, name: string): YAMLMap[] {
  const list = isMap(parent) ? findPair(source, parent, name)?.value : undefined;
  if (isSeq(list) && list.items.every(isMap)) return list.items;
  throw invalidNode(source, list ?? parent, `${name} should be a list of maps`);
}

/** A block stays a block, since people can read it. Any other scalar becomes one in double quotes. */
function placeContent(text: string, key: unknown, content: Scalar): Pick<Slot, "text" | "start" | "end" | "quote"> {
  const [start = 0, end = 0] = content.range ?? [];
  const written = text.slice(start, end);
  if (content.type === "BLOCK_LITERAL" || content.type === "BLOCK_FOLDED") {
    const indent = " ".repeat(findColumnNumber(text, findStart(key)) + 1);
    const comment = /^\S+(.*)/.exec(written)?.[1] ?? "";
    const quote = (wrapper: string) => `|${comment}\n${wrapper.replace(/^(?=.)/gm, indent)}`;
    return { text: content.source ?? "", start, end, quote };
  }
  // readYaml may have joined the lines of a quoted text, so that is read again from the userdata.
  const script = content.type === "PLAIN" ? (content.source ?? "") : String(parse(written));
  return { text: script, start, end, quote: (wrapper) => JSON.stringify(wrapper) };
}

function readInput(source: Source, input: YAMLMap): Slot {
  const language = readWord(source, input, "type");
  if (language !== "powershell" && language !== "batch")
    throw invalidNode(source, input, "a script's type should be powershell or batch");
  const pair = findPair(source, input, "content");
  if (!isScalar(pair?.value) || pair.value.value === null || pair.value.tag?.endsWith(":binary"))
    throw invalidNode(source, input, "a script has no text as its content");
  return {
    language,
    repeats: readWord(source, input, "frequency") === "always",
    isDetached: readWord(source, input, "detach") === "true",
    ...placeContent(source.text, pair.key, pair.value),
  };
}

const unsupported = (detail: string, hint: string) => invalidUserdata("unsupported_kind", detail, hint);

/** Gives the scripts in the order in which they run. */
function findTaskScripts(text: string, skippedLines: number): Slot[] {
  const source = { text, skippedLines };
  const { document, mistake } = readYaml(text);
  if (mistake !== undefined) throw invalidYaml(source, mistake);
  if (document === undefined) throw unsupported("The YAML is too large or too deep to read.", "EC2 takes 16 KB.");
  visit(document, {
    Alias(_, alias) {
      const line = skippedLines + findLineNumber(text, findStart(alias));
      throw unsupported(`Line ${line} has an alias, which could repeat or hide a script.`, "Write its value out.");
    },
  });

  const inputs = readMaps(source, document.contents, "tasks").flatMap((task) => {
    const name = readWord(source, task, "task");
    if (name === "executeprogram") {
      const line = skippedLines + findLineNumber(text, findStart(task));
      const detail = `Line ${line} has an executeProgram task, whose exit code the wrapper cannot see.`;
      throw unsupported(detail, "Run the program from an executeScript task.");
    }
    return name === "executescript" ? readMaps(source, task, "inputs") : [];
  });
  if (inputs.length === 0) {
    const hint = "Add an executeScript task as the last one. Its content may be just exit 0.";
    throw unsupported("The YAML has no script, so nothing on the machine would report.", hint);
  }
  if (inputs.length > SCRIPT_LIMIT) throw unsupported(`The YAML has over ${SCRIPT_LIMIT} scripts.`, "Join some.");
  return inputs.map((input) => readInput(source, input));
}

/** 3010 asks for a reboot, and to be run again after it. */
const EC2_LAUNCH_CODES: ExitCodes = { 3010: "rebooting" };

/** `slots` are in the order in which they run. */
function planSlots(text: string, slots: readonly Slot[]): Plan {
  const job: WindowsJob = {
    // EC2Launch does not look at the exit code of a detached script, so 3010 would bring no second run.
    scripts: slots.map((slot) => ({ ...slot, codes: slot.isDetached ? {} : EC2_LAUNCH_CODES })),
    reportsOnce: true,
  };
  refuseUnwatchable(job.scripts);
  if (slots.slice(0, -1).some(({ isDetached }) => isDetached)) {
    const detail = "A detached script runs beside the one after it, so the wrapper cannot tell when all have ended.";
    throw invalidUserdata("unsupported_kind", detail, "Detach only the last script, or make them one.");
  }
  const lastFirst = [...slots.entries()].sort(([, a], [, b]) => b.start - a.start);
  return {
    kind: "ec2-windows",
    format: "ec2-windows",
    warnings: [],
    render: (wrapping) =>
      lastFirst.reduce((answer, [index, { language, start, end, quote }]) => {
        const step = renderStep(wrapping, job, index);
        return (
          answer.slice(0, start) + quote(language === "batch" ? renderBatchLauncher(step) : step) + answer.slice(end)
        );
      }, text),
  };
}

/** `skippedLines` is how many lines were taken off the top, for a mistake's line number. */
export function planEc2Windows(text: string, skippedLines = 0): Plan {
  return planSlots(text, hasEc2Tags(text) ? findTaggedScripts(text) : findTaskScripts(text, skippedLines));
}

export function planPowerShellForEc2(text: string): Plan {
  if (isFor32Bits(text)) {
    const hint = "Remove the #ps1_x86 line if the script also runs in 64-bit PowerShell.";
    throw invalidUserdata("wrong_kind", "The script asks for 32-bit PowerShell, which EC2Launch does not start.", hint);
  }
  const language = findLanguage(text);
  const tag = language === "batch" ? "script" : "powershell";
  const inside = `<${tag}>`.length;
  return { ...planSlots(`<${tag}></${tag}>\n`, [makeTagSlot(language, text, inside, inside)]), kind: "powershell" };
}
