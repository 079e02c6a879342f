// Shows the command that does what a form does, quoted for a POSIX shell.
import { clip, shellQuote } from "../../text/sanitize.js";
import { Command } from "../parts/command.js";
import { serverUrl, useSession } from "../session.js";

export interface CommandLine {
  /** Such as "key create". */
  readonly command: string;
  readonly operands: readonly string[];
  /** Options and their values, a word each. */
  readonly options?: readonly string[];
  /** Lines for its standard input. */
  readonly input?: readonly string[];
  /** The file that takes its output. */
  readonly output?: string;
  /** In place of the project on show. */
  readonly project?: string;
}

/** The command finds this server by itself. */
const LOCAL_SERVER = /^http:\/\/(127\.0\.0\.1|localhost):8040$/;
/** Pasted into a terminal, these would act as keys, or hide a part of the line. */
const UNTYPABLE = /((?:(?!\n)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}])+)/u;
const SHOWN_LINES = 20;
const SHOWN_CHARACTERS = 400;

const toOctal = (text: string) =>
  Array.from(new TextEncoder().encode(text), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

export function quoteWord(word: string): string {
  if (/^[\w./-][\w.,:/=@+-]*$/.test(word)) return word;
  const parts = word
    .split(UNTYPABLE)
    .map((part, at) => (at % 2 === 1 ? `"$(printf '${toOctal(part)}')"` : part && shellQuote(part)));
  return parts.join("") || "''";
}

function render({ command, operands, options = [], input, output }: CommandLine) {
  const words = operands.some((word) => word.startsWith("-"))
    ? [...options, "--", ...operands]
    : [...operands, ...options];
  const call = [
    `waitcond ${command}`,
    ...words.map(quoteWord),
    ...(output === undefined ? [] : [">", quoteWord(output)]),
  ].join(" ");
  if (input === undefined) return { text: call, shown: call };
  // printf is built into the shell, so the system's limit on a command's length does not hold for it.
  const pipe = (lines: readonly string[]) => `printf '%s\\n' ${lines.map(quoteWord).join(" ")} |\n  ${call}`;
  // The input is cut before it is quoted, so that what is on show has no open quote either.
  const beginning = input.slice(0, SHOWN_LINES).map((line) => clip(line, SHOWN_CHARACTERS));
  return { text: pipe(input), shown: pipe(input.length > SHOWN_LINES ? [...beginning, "..."] : beginning) };
}

export function CommandBlock({ line }: { line: CommandLine }) {
  const session = useSession();
  const project = line.project ?? session.project;
  const options = [
    ...(line.options ?? []),
    ...(project === "default" && session.caller.project === project ? [] : ["--project", project]),
    ...(LOCAL_SERVER.test(serverUrl) ? [] : ["--url", serverUrl]),
  ];
  const { text, shown } = render({ ...line, options });
  return (
    <>
      <Command text={text} shown={shown} />
      {shown !== text && <p class="fine">It is shortened here. Copy gives all of it.</p>}
    </>
  );
}

/** `line` may be a sentence that says why there is no command. */
export function CliEquivalent({
  line,
  title = "The same from a shell",
}: {
  line: CommandLine | string;
  title?: string;
}) {
  return (
    <section class="card stack" aria-label={title}>
      <h2>{title}</h2>
      {typeof line === "string" ? (
        <p class="muted">{line}</p>
      ) : (
        <>
          <CommandBlock line={line} />
          <p class="fine">
            Unless you run it as the server's own user, set <code>WAITCOND_API_KEY</code> first.
          </p>
        </>
      )}
    </section>
  );
}
