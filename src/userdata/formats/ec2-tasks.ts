// The scripts in EC2Launch v2's YAML.
import { isMap, isNode, isScalar, isSeq, parse, visit, type Scalar, type YAMLMap } from "yaml";
import { columnAt, lineAt } from "../text.js";
import { unusable } from "../wrapping.js";
import { readYaml, type YamlMistake } from "../yaml.js";
import type { Slot } from "./ec2-tags.js";

/** Each script after the first adds some 700 bytes, so EC2 would take far fewer. */
const SCRIPT_LIMIT = 100;

interface Source {
  readonly text: string;
  readonly skippedLines: number;
}

function invalidYaml({ skippedLines }: Source, { line, column, what }: YamlMistake): Error {
  const place = `At line ${skippedLines + line}, column ${column}`;
  const detail = `The userdata is not YAML that EC2Launch can read. ${place}, ${what}.`;
  return unusable("invalid_yaml", detail, "Correct that line, or the one before it.");
}

const findStart = (node: unknown) => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

function invalidNode(source: Source, node: unknown, what: string): Error {
  const offset = findStart(node);
  return invalidYaml(source, { line: lineAt(source.text, offset), column: columnAt(source.text, offset), what });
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
    const indent = " ".repeat(columnAt(text, findStart(key)) + 1);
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

const unsupported = (detail: string, hint: string) => unusable("unsupported_kind", detail, hint);

/** Gives them in the order in which they run. */
export function findTaskScripts(text: string, skippedLines: number): Slot[] {
  const source = { text, skippedLines };
  const { document, mistake } = readYaml(text);
  if (mistake !== undefined) throw invalidYaml(source, mistake);
  if (document === undefined) throw unsupported("The YAML is too large or too deep to read.", "EC2 takes 16 KB.");
  visit(document, {
    Alias(_, alias) {
      const line = skippedLines + lineAt(text, findStart(alias));
      throw unsupported(`Line ${line} has an alias, which could repeat or hide a script.`, "Write its value out.");
    },
  });

  const inputs = readMaps(source, document.contents, "tasks").flatMap((task) => {
    const name = readWord(source, task, "task");
    if (name === "executeprogram") {
      const line = skippedLines + lineAt(text, findStart(task));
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
