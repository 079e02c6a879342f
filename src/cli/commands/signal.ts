import { InvalidArgumentError, Option, type Command } from "commander";
import type { SignalAnswer } from "../../client/index.js";
import { formatJson, parseJson } from "../../text/exact-json.js";
import { nonEmpty } from "../arguments.js";
import { clientCommand } from "../command.js";
import { readText } from "../files.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { bold } from "../screen/text.js";
import { noteLines } from "../views/events.js";
import { stateAndReason } from "../views/words.js";

interface Flags extends OutputFlags {
  status?: string;
  exitCode?: string;
  id?: string;
  reason?: string;
  data?: { value: unknown };
  dataText?: string;
  logFile?: string;
}

/** More than the server keeps, so that it notes the cut, and far less than it refuses. */
const LOG_CHARACTERS = 32_768;

const OUTCOMES: Record<SignalAnswer["outcome"], string> = {
  counted: "Counted",
  late: "Stored, but too late to count",
  duplicate: "Not counted, since this id has a result already",
  progress: "Noted as progress",
};

/** Boxed, since commander would turn a null into "". */
function jsonValue(text: string): { value: unknown } {
  try {
    JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It is not JSON. Check the quoting, or use --data-text.");
  }
  return { value: parseJson(text) };
}

export function register(program: Command): void {
  clientCommand(program, "signal <name>", {
    summary: "Send a signal by hand",
    details: "It is a success unless --status or --exit-code says otherwise, and is recorded with the key's name.",
    examples: [
      "waitcond signal web --id web-2",
      'waitcond signal web --id web-3 --status FAILURE --reason "disk full"',
      `waitcond signal db --exit-code "$?" --log-file setup.log --data '{"port":5432}'`,
    ],
  })
    .option("-s, --status <status>", "SUCCESS, FAILURE or PROGRESS")
    .option("--exit-code <n>", "in place of --status: 0 is a success, all else a failure")
    .option("--id <id>", "who is reporting; with it the signal is safe to repeat", nonEmpty)
    .option("-r, --reason <text>", "a line for people")
    .option("-d, --data <json>", "any JSON value, for whoever waits", jsonValue)
    .addOption(new Option("--data-text <text>", "the same, as plain text").conflicts("data"))
    .option("--log-file <file>", "a log, whose end is kept; - for standard input")
    .asks(async ({ client }, name: string, flags: Flags) => {
      const { exitCode, id, reason, logFile } = flags;
      const status = flags.status?.trim().toUpperCase() ?? (exitCode === undefined ? "SUCCESS" : undefined);
      const log = logFile === undefined ? undefined : (await readText(logFile)).slice(-LOG_CHARACTERS);
      const data = flags.dataText ?? flags.data?.value;
      const answer = await client.sendSignal(name, formatJson({ status, exit_code: exitCode, id, reason, data, log }));
      const { outcome, state, received, count } = answer;
      printAnswer(flags, answer, () => [
        `${OUTCOMES[outcome]}${answer.id === null ? "" : ` (id ${answer.id})`}.`,
        ...noteLines(answer.notes),
        [bold(name), " ", ...stateAndReason(state, `${received} of ${count} received`)],
      ]);
    });
}
