// The command that prints machines' output.
import { Option, type Command } from "commander";
import { ApiError, type Client, type HandleSummary } from "../../client/index.js";
import { machineStates } from "../../machines/vocabulary.js";
import { parseNonEmpty } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { OutageReporter, RETRY_SECONDS } from "../connection/failures.js";
import { CommandError } from "../errors.js";
import { followAllLogs, followOneLog } from "../log-reader.js";
import type { OutputFlags } from "../output.js";
import { LiveScreen } from "../terminal/live.js";
import { printRemark } from "../terminal/text.js";
import { explainNoOutput, LogDisplay } from "../views/logs.js";

export function addLogsCommand(program: Command): void {
  const command = addClientCommand(program, "logs <name>", {
    summary: "Print the machines' output",
    details:
      "That is what wrapped userdata sent while the machines booted, or the log that came with a signal. With " +
      "several machines, each line begins with its machine's id. It needs a write or admin key.",
    examples: [
      "waitcond logs web --follow",
      "waitcond logs web --id web-2",
      "waitcond logs web --id web-2 --field text > web-2.log",
    ],
  })
    .option("--id <id>", "only this machine's output", parseNonEmpty)
    .option("-f, --follow", "keep printing new output until the wait is over")
    .addOption(new Option("--forever", "like --follow, but go on after the wait is over").implies({ follow: true }));
  setAction(command, async ({ client }, name, flags) => {
    const handle = await client.getHandle(name);
    const display = new LogDisplay(flags);
    try {
      await printLogs(client, handle, display, flags).finally(() => display.close());
    } catch (cause) {
      if (!(cause instanceof ApiError)) throw cause;
      if (cause.code === "forbidden")
        throw new CommandError("A read key gets no output, which can hold secrets. Use a write or admin key.", {
          cause,
        });
      if (cause.code !== "handle_not_found") throw cause;
      printRemark(`${name} was deleted.`);
    }
  });
}

interface LogFlags extends OutputFlags {
  id?: string;
  follow?: boolean;
  forever?: boolean;
}

const HEARD_STATES = machineStates.filter((state) => state !== "missing");

async function printLogs(client: Client, first: HandleSummary, display: LogDisplay, flags: LogFlags): Promise<void> {
  const { name } = first;
  const { id, follow, forever } = flags;
  const { items: heard } = await client.listMachines(name, { id, state: HEARD_STATES });
  if (id === undefined)
    display.noteMachines(
      heard.map((machine) => machine.id),
      first,
    );
  const outages = new OutageReporter(new LiveScreen(process.stdout));
  const retry = { retrySeconds: forever ? Infinity : follow ? RETRY_SECONDS : 0, onRetry: outages.onRetry };
  const batches = id === undefined ? followAllLogs(client, name, retry) : followOneLog(client, first, id, retry);
  let { generation } = first;
  let hasPrinted = false;
  for await (const { handle, output, more, isOver } of batches) {
    outages.markAnswered();
    if (handle.id !== first.id) {
      printRemark(`${name} was deleted.`);
      return;
    }
    if (handle.generation !== generation) {
      display.endLines();
      printRemark(`${name} was reset to generation ${handle.generation}.`);
      generation = handle.generation;
    }
    await display.print(output, generation);
    hasPrinted ||= output.length > 0;
    if (more) continue;
    const ends = !follow || (isOver && !forever);
    if (!hasPrinted) printRemark(explainNoOutput(name, id, heard) + (ends ? "" : " Waiting for output."));
    hasPrinted = true;
    if (!ends) continue;
    display.endLines();
    if (follow && handle.state === "timed_out") printRemark(`${name} has timed out. To follow on, use --forever.`);
    return;
  }
}
