// Finds what can be seen in a shell script without running it. These are readings by pattern, not a parse, so nothing
// that a verdict depends on may fail towards success when one of them is wrong.
import type { Warning } from "./wrapping.js";

/** Longer lines are data. Cutting them bounds the time that a pattern can take. */
const LINE_LIMIT_CHARACTERS = 1000;
const REBOOT_DUE_SECONDS = 300;

export interface Interpreter {
  readonly program: string;
  /** Like the kernel, everything after the program is one argument. */
  readonly argument: string;
}

export function readShebang(line: string): Interpreter {
  const words = line.slice(2).trim();
  const end = words.search(/[ \t]|$/);
  return { program: words.slice(0, end) || "/bin/sh", argument: words.slice(end).trim() };
}

const isShell = ({ program, argument }: Interpreter) => /(^|[/ ])(a|ba|da|k|z)?sh( |$)/.test(`${program} ${argument}`);

/** Lists the lines that hold commands: no comment, no blank line and nothing inside a here-document. */
export function listCommandLines(script: string): string[] {
  const lines: string[] = [];
  let delimiter: string | undefined;
  for (const whole of script.replaceAll("\\\n", " ").split("\n")) {
    const line = whole.trim().slice(0, LINE_LIMIT_CHARACTERS);
    if (delimiter !== undefined) {
      if (line === delimiter) delimiter = undefined;
    } else if (line !== "" && !line.startsWith("#")) {
      lines.push(line);
      delimiter = /(?<!<)<<-? ?["'\\]?([A-Za-z_][\w-]*)/.exec(line)?.[1];
    }
  }
  return lines;
}

const SETS_ERREXIT = /\bset (?:[-+]\w+ |pipefail |nounset |xtrace )*(?:-[a-zA-Z]*e|-\w*o errexit)|\btrap .*\bERR\b/;

/** Tells whether a command can fail and the script go on. */
export function ignoresErrors(script: string): boolean {
  const lines = listCommandLines(script);
  if (lines.some((line) => SETS_ERREXIT.test(line))) return false;
  const commands = lines
    .map((line) => line.replace(/'[^']*'|"[^"]*"/g, "''"))
    .join("\n")
    .replace(/(&&|\|)\n/g, "$1")
    .split(/[;\n]/);
  return commands.filter((command) => /\S/.test(command) && !/^\s*(export )?\w+=\S*$/.test(command)).length > 1;
}

/** `subject` begins the sentence, such as "The script". */
export function warnOfErrexit(subject: string, script: string, interpreter: Interpreter): Warning[] {
  if (!isShell(interpreter) || /(^| )-[a-z]*e/.test(interpreter.argument) || !ignoresErrors(script)) return [];
  const detail = `${subject} has no set -e, so only its last command decides. Add set -e to fail at the first error.`;
  return [{ code: "no_errexit", detail }];
}

const findRedirection = (lines: readonly string[]) =>
  lines.find((line) => /^exec .*(?<![3-9])>(?!&| ?\/dev\/null)/.test(line) && /^exec [\d&>]/.test(line));

/** Tells whether the file that `exec` sends the script's output to keeps what it held. */
export const appendsOutput = (script: string) =>
  />>|\btee (-\w*a|--append)/.test(findRedirection(listCommandLines(script)) ?? "");

/** Finds where `exec` sends the script's output: a file's path, "unknown", or null if the wrapper still gets it. */
export function findOutputFile(script: string): string | null {
  const lines = listCommandLines(script);
  const redirection = findRedirection(lines);
  if (redirection === undefined) return null;
  const assignments = lines.map((line) => /^(?:export |readonly )?(\w+)=["']?([\w./-]{1,200})["']?$/.exec(line));
  const values = new Map(assignments.filter((match) => match !== null).map(([, name, value]) => [name, value]));
  // tee passes the output on, unless it is piped further.
  const diverted = redirection.replace(/>\( ?(\S*\/)?tee ([^|>]*|[^|>]*>&[12] ?)\)/g, "");
  const withValues = diverted
    .replaceAll('"', "")
    .replace(/\$\{?(\w+)\}?/g, (whole, name: string) => values.get(name) ?? whole);
  const file = /(?:\btee (?:-\S+ )*|> ?)['"]?(\/(?!dev\/)[\w./-]+)(?:['"\s|)]|$)/.exec(withValues)?.[1];
  return file ?? (diverted === redirection ? "unknown" : null);
}

/**
 * Finds in how many seconds a reboot that the script leaves to a background job may begin. Nothing shows it until then.
 */
export function findRebootDelay(script: string): number {
  const delays = listCommandLines(script)
    .filter((line) => /\b(reboot|shutdown .*-r)\b/.test(line) && /[^&>]&(?![&>\d])|systemd-run/.test(line))
    .map((line) => /(?:\bsleep |--on-active[= ])(\d+)(m?)/.exec(line))
    .map((match) => (match === null ? 0 : Number(match[1]) * (match[2] === "m" ? 60 : 1)))
    .filter((seconds) => seconds > 0 && seconds <= REBOOT_DUE_SECONDS);
  // The job starts a little later than the line that asks for it.
  return delays.reduce((longest, seconds) => Math.max(longest, seconds + 5), 0);
}

/** A call in a here-document counts, since that is how a script leaves something to report after a reboot. */
export const reportsItself = (script: string) =>
  script.split("\n").some((line) => !line.trimStart().startsWith("#") && /waitcond-(done|exit)/.test(line));
