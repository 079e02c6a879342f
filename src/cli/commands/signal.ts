// The commands for signalling: signal sends one by hand, and token gives a machine the credentials for its own.
import { InvalidArgumentError, Option, type Command } from "commander";
import type { SignalAnswer } from "../../client/index.js";
import { formatJson, parseJson } from "../../text/json.js";
import { spokenId } from "../../text/wording.js";
import { parseNonEmpty, readText } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { printAnswer } from "../output.js";
import { bold } from "../terminal/text.js";
import { renderState } from "../views/common.js";
import { renderNotes } from "../views/events.js";
import { renderCredentials } from "../views/handle.js";

/** More than the server keeps, so that it notes the cut, and far less than it refuses. */
const LOG_CHARACTERS = 32_768;

const OUTCOMES: Record<SignalAnswer["outcome"], string> = {
  counted: "Counted",
  late: "Stored, but too late to count",
  duplicate: "Not counted, since this id has a result already",
  progress: "Noted as progress",
};

/** The value is boxed, since commander would turn a null into "". */
function parseDataFlag(text: string): { value: unknown } {
  try {
    JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It is not JSON. Check the quoting, or use --data-text.");
  }
  return { value: parseJson(text) };
}

export function addSignalCommand(program: Command): void {
  const command = addClientCommand(program, "signal <name>", {
    summary: "Send a signal by hand",
    details:
      "It counts as a machine's own signal would, and is recorded with the API key's name. It is a success " +
      "unless --status or --exit-code says otherwise.",
    examples: [
      "waitcond signal web --id web-2",
      'waitcond signal web --id web-3 --status FAILURE --reason "disk full"',
      `waitcond signal db --exit-code "$?" --log-file setup.log --data '{"port":5432}'`,
    ],
  })
    .option("-s, --status <status>", "SUCCESS (the default), FAILURE or PROGRESS")
    .option("--exit-code <n>", "in place of --status: 0 is a success, and any other number a failure")
    .option("--id <id>", "the machine to report for; with an id, the signal is safe to repeat", parseNonEmpty)
    .option("-r, --reason <text>", "a line that explains the result")
    .option("-d, --data <json>", "a JSON value to pass on to whoever waits", parseDataFlag)
    .addOption(new Option("--data-text <text>", "like --data, for plain text").conflicts("data"))
    .option("--log-file <file>", "a log to attach, of which the end is kept; - is standard input");
  setAction(command, async ({ client }, name, flags) => {
    const { exitCode, id, reason, logFile } = flags;
    const status = flags.status?.trim().toUpperCase() ?? (exitCode === undefined ? "SUCCESS" : undefined);
    const log = logFile === undefined ? undefined : (await readText(logFile)).slice(-LOG_CHARACTERS);
    const data = flags.dataText ?? flags.data?.value;
    const answer = await client.sendSignal(name, formatJson({ status, exit_code: exitCode, id, reason, data, log }));
    const { outcome, state, received, count } = answer;
    printAnswer(flags, answer, () => [
      `${OUTCOMES[outcome]}${answer.id === null ? "" : ` (id ${answer.id})`}.`,
      ...renderNotes(answer.notes),
      [bold(name), " ", ...renderState(state, `${received} of ${count} received`)],
    ]);
  });
}

export function addTokenCommand(program: Command): void {
  const command = addClientCommand(program, "token <name> <id>", {
    summary: "Print credentials that can signal only as one id",
    details:
      "A machine that has them cannot report for any other. They are the same each time, until the id is " +
      "forgotten or gets a new revision.",
    examples: ["waitcond token web web-1", "url=$(waitcond token web web-1 --revision image-42 --field signal_url)"],
  }).option(
    "--revision <text>",
    "names this build of the machine; a new one forgets the id's result and revokes its old token",
    parseNonEmpty,
  );
  setAction(command, async ({ client }, name, id, flags) => {
    const { revision } = flags;
    const replacement = revision === undefined ? undefined : await client.replaceMachine(name, id, { revision });
    const bound = replacement ?? (await client.bindToken(name, id));
    printAnswer(flags, bound, () => [
      ...(replacement?.replaced ? [`The revision is new, so ${spokenId(bound.id)} must signal anew.`] : []),
      ["These signal ", bold(name), " as ", bold(spokenId(bound.id)), ", and as no other id."],
      ...renderCredentials(bound),
    ]);
  });
}
