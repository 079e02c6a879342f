// Translates the events of a `reporting` webhook into a signal's terms. cloud-init, curtin and Ubuntu's installer,
// subiquity, send them in one shape: a start and a finish for each step, whose name is its path among the steps.
import type { Translation } from "./body.js";
import { findFieldName, foldName, guessFieldName, type Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise } from "./hints.js";
import type { Status } from "./signal.js";
import { parseStatus } from "./status.js";

/** What one program's events mean. */
interface Reporter {
  /** Also the id of a sender that gives none. */
  readonly program: string;
  /** The step whose finish ends the program's work. */
  readonly lastStep: string;
  /** The last step ends well after a failure too. */
  readonly provesOnlyBoot?: true;
  /** Tells whether the work is lost when this step fails. */
  readonly isFatal: (step: string) => boolean;
  /** Matches the steps that are run only after a failure. */
  readonly afterFailure?: RegExp;
  /** Tells whether a description may quote a command line, which `read` keys must not see. */
  readonly quotesCommand?: (step: string, description: string, hasFailed: boolean) => boolean;
}

const cloudInit: Reporter = {
  program: "cloud-init",
  lastStep: "modules-final",
  provesOnlyBoot: true,
  isFatal: () => true,
};

/** A command of the user's can call curtin again, as in `curtin in-target -- false || true`, and handle its failure. */
const INSIDE_USERS_COMMAND = /^cmd-install\/stage-[^/]+\/(?!builtin\/)[^/]+\/cmd-/;

const curtin: Reporter = {
  program: "curtin",
  lastStep: "cmd-install",
  isFatal: (step) => !INSIDE_USERS_COMMAND.test(step),
  quotesCommand: (_, description) => description.startsWith("running '"),
};

const FATAL_IN_SUBIQUITY =
  /^subiquity\/(?:apply_autoinstall_config$|Install\/install$|Late\/run|Shutdown\/copy_logs_to_target$)/;

/**
 * It sends under curtin's origin. It runs `curtin install` once for each stage and the late commands after that, so no
 * `cmd-install` is its end: it copies its logs only once all of them have gone well. It retries or cancels many steps.
 */
const subiquity: Reporter = {
  program: "subiquity",
  lastStep: "subiquity/Shutdown/copy_logs_to_target",
  isFatal: (step) => FATAL_IN_SUBIQUITY.test(step),
  afterFailure: /^subiquity\/Error\/run/,
  // A failure's description is the text of its exception.
  quotesCommand: (step, description, hasFailed) =>
    hasFailed || /\/command_\d+$/.test(step) || description.startsWith("running '"),
};

function findReporter(origins: readonly string[], step: string): Reporter | undefined {
  if (origins.includes("cloudinit")) return cloudInit;
  if (!origins.includes("curtin")) return undefined;
  return step.startsWith("subiquity/") ? subiquity : curtin;
}

const EVENT_KEYS = ["name", "description", "eventtype", "origin", "timestamp", "level", "result", "files"];

/** Newer releases add keys of their own, which do no harm unless they could be a verdict. */
function mustBeRead({ name, text }: Field): boolean {
  if (findFieldName(name) !== undefined) return true;
  if (EVENT_KEYS.includes(foldName(name))) return false;
  const meant = guessFieldName(name);
  return meant === "status" || meant === "exit_code" || parseStatus(text) === "FAILURE";
}

const isFailing = (result: string) => parseStatus(result) === "FAILURE";
const isKnown = (result: string) => result === "SUCCESS" || result === "WARN" || isFailing(result);

/** Gives null for JSON that is no such event. A key that stands twice with two values makes no success. */
export function translateEvent(members: readonly Field[], findings: Findings): Translation | null {
  const origins = members.filter(({ name }) => name === "origin").map(({ text }) => text);
  if (origins.length === 0) return null;
  const listValues = (key: string) => members.filter(({ name }) => foldName(name) === key).map(({ text }) => text);
  const [step = ""] = listValues("name");
  const [description = ""] = listValues("description");
  const reporter = findReporter(origins, step);
  if (reporter === undefined) return null;

  const isOnly = (key: string, value: string) => new Set(listValues(key)).size === 1 && listValues(key)[0] === value;
  const isLast = isOnly("eventtype", "finish") && isOnly("name", reporter.lastStep);
  const results = listValues("result");
  const hasResult = results.length > 0 && results.every(isKnown);
  if (isLast && !hasResult) {
    findings.fault(
      "invalid_status",
      `The result of ${reporter.program}'s last event is missing, or is not SUCCESS, WARN or FAIL.`,
      advise(`Leave origin out of a signal that ${reporter.program} itself does not send.`, "json"),
    );
  }

  const hasStepFailed = results.some(isFailing);
  const hasFailed = (hasStepFailed && reporter.isFatal(step)) || reporter.afterFailure?.test(step) === true;
  const hasEndedWell = isLast && hasResult && !hasFailed;
  const isPrivate = reporter.quotesCommand?.(step, description, hasStepFailed) === true;
  const implied: Status[] = [];
  if (hasFailed) implied.push("FAILURE");
  else if (!isLast) implied.push("PROGRESS");
  else if (hasEndedWell && !reporter.provesOnlyBoot) implied.push("SUCCESS");
  return {
    fields: members.filter(mustBeRead),
    implied,
    hasBooted: hasEndedWell && reporter.provesOnlyBoot === true,
    fallbackIds: [reporter.program],
    fallbackReason: [step, isPrivate ? "" : description].filter(Boolean).join(": "),
    fallbackLog: isPrivate && hasFailed ? description : undefined,
  };
}
