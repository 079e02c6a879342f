// A handle's settings as flags, for `create` and `update`.
import { Option } from "commander";
import type { HandleSettings } from "../client/index.js";
import { commaList, each, labelPair, nonEmpty, oneOf, seconds, wholeNumber } from "./arguments.js";
import type { ClientCommand } from "./command.js";
import { CommandError } from "./failure.js";
import { readText } from "./files.js";

/** False comes from a --no- flag. */
export interface HandleFlags {
  count?: number | false;
  timeout?: number;
  start?: "now" | "manual";
  expect?: string[] | false;
  expectFile?: string;
  maxFailures?: number;
  idleTimeout?: number | false;
  strict?: boolean;
  failOnMalformed?: boolean;
  keep?: number | "forever";
  label?: [string, string][];
}

const keepTime = (text: string) => (text.trim().toLowerCase() === "forever" ? "forever" : seconds(text));

export function addHandleOptions(command: ClientCommand): ClientCommand {
  return command
    .option("-c, --count <n>", "successes that are needed", wholeNumber(1))
    .option("-t, --timeout <duration>", "time from the start, as 600, 10m or 1h30m", seconds)
    .option("--start <when>", '"now", or "manual" to hold the clock until it is started', oneOf(["now", "manual"]))
    .option("--expect <ids>", "the ids that may signal, with commas between; repeatable", commaList(nonEmpty))
    .addOption(new Option("--expect-file <file>", "the same, one id a line; - for standard input").conflicts("expect"))
    .option("--max-failures <n>", "failures that are tolerated", wholeNumber(0))
    .option("--idle-timeout <duration>", "time out after this long between signals", seconds)
    .option("--strict", "refuse a signal that is not spelled exactly")
    .option("--fail-on-malformed", "fail at once when a signal cannot be read")
    .option("--keep <duration>", 'how long it stays once settled, or "forever"', keepTime)
    .option("-l, --label <key=value>", "a label to filter by; repeatable", each(labelPair))
    .option("--no-count", "let the count follow --expect")
    .option("--no-expect", "let any id signal")
    .option("--no-idle-timeout", "drop the idle timeout")
    .option("--no-strict", "accept other spellings again")
    .option("--no-fail-on-malformed", "wait on after a signal that cannot be read");
}

async function readIds(path: string): Promise<string[]> {
  const ids = (await readText(path)).split(/[\r\n]/).flatMap((line) => line.trim() || []);
  if (ids.length === 0) throw new CommandError(`${path === "-" ? "Standard input" : path} lists no ids.`);
  return ids;
}

const orNull = <Value>(value: Value | false) => (value === false ? null : value);

/** Settings without a flag are undefined, and so are not sent. */
export async function readSettingFlags(flags: HandleFlags): Promise<HandleSettings> {
  return {
    count: orNull(flags.count),
    timeout: flags.timeout,
    start: flags.start,
    expect: flags.expectFile === undefined ? orNull(flags.expect) : await readIds(flags.expectFile),
    max_failures: flags.maxFailures,
    idle_timeout: orNull(flags.idleTimeout),
    strict: flags.strict,
    fail_on_malformed: flags.failOnMalformed,
    keep: flags.keep,
    labels: flags.label && Object.fromEntries(flags.label),
  };
}
