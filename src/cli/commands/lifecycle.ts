// The commands that change the course of a handle's wait: start, extend, cancel, forget, revoke, reset and delete.
import type { Command } from "commander";
import { spokenId } from "../../text/wording.js";
import { parseSeconds, wholeNumber } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { printAnswer, printEach } from "../output.js";
import { suggest } from "../suggest.js";
import { dim } from "../terminal/text.js";
import { renderCredentials, renderHeadline } from "../views/handle.js";
import { renderDeletion } from "../views/common.js";

export function addStartCommand(program: Command): void {
  const command = addClientCommand(program, "start <name>", {
    summary: "Start a held clock, or reopen after a bad end",
    details: "Signals and token stay, and late signals now count. A running or succeeded handle is left as it is.",
    examples: ["waitcond start web"],
  });
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const handle = await client.startHandle(name);
    const advice = dim(`A failure stays until its id is forgotten: ${suggest(`forget ${name} ID`)}`);
    const why = handle.state === "pending" ? "its clock is running" : "it has succeeded";
    printAnswer(flags, handle, () => [
      ...(handle.changed ? [] : [`Nothing to start, since ${why} already.`]),
      renderHeadline(handle, nowMs()),
      ...(handle.state === "failed" ? [advice] : []),
    ]);
  });
}

export function addExtendCommand(program: Command): void {
  const command = addClientCommand(program, "extend <name>", {
    summary: "Move a pending handle's deadline",
    details: "No setting changes, so the next round has the usual time.",
    examples: ["waitcond extend web 5m", "waitcond extend web --by 1h"],
  })
    .argument("[duration]", "", parseSeconds)
    .option("--by <duration>", "the same as the argument: 300, 5m or 1h30m", parseSeconds);
  setAction(command, async ({ client, nowMs }, name, given, flags) => {
    const by = given ?? flags.by;
    if (by === undefined || by !== (flags.by ?? by))
      throw new CommandError(`Give the extra time once, as in "waitcond extend ${name} 5m".`);
    const handle = await client.extendHandle(name, { by });
    printAnswer(flags, handle, () => [renderHeadline(handle, nowMs())]);
  });
}

export function addCancelCommand(program: Command): void {
  const command = addClientCommand(program, "cancel <name>", {
    summary: "End a pending wait now",
    examples: ['waitcond cancel web --reason "wrong image"'],
  }).option("-r, --reason <text>", "what those who wait are told");
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const handle = await client.cancelHandle(name, { reason: flags.reason });
    const tooLate =
      handle.state === "cancelled" ? "It had been cancelled already." : "Not cancelled, since it had settled already.";
    printAnswer(flags, handle, () => [...(handle.changed ? [] : [tooLate]), renderHeadline(handle, nowMs())]);
  });
}

export function addForgetCommand(program: Command): void {
  const command = addClientCommand(program, "forget <name> <id>", {
    summary: "Drop a machine's result, so that it can signal anew",
    details: "A token that is bound to the id is revoked.",
    examples: ["waitcond forget web web-2 && waitcond start web"],
  }).option("--keep-token", "leave that token good, for a machine that is rebuilt as it was");
  setAction(command, async ({ client, nowMs }, name, id, flags) => {
    const handle = await client.forgetId(name, id, { keep_token: flags.keepToken });
    const done = handle.forgotten ? `Forgot ${spokenId(id)}.` : `There was nothing of ${spokenId(id)} to forget.`;
    printAnswer(flags, handle, () => [done, renderHeadline(handle, nowMs())]);
  });
}

export function addRevokeCommand(program: Command): void {
  const command = addClientCommand(program, "revoke <name>", {
    summary: "Revoke every token, and keep the results",
    details: "For a token that has leaked. Machines that have yet to signal need new credentials.",
    examples: ["waitcond revoke web"],
  });
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const handle = await client.revokeTokens(name);
    printAnswer(flags, handle, () => [
      "Revoked every token.",
      renderHeadline(handle, nowMs()),
      ...renderCredentials(handle),
    ]);
  });
}

export function addResetCommand(program: Command): void {
  const command = addClientCommand(program, "reset <name>", {
    summary: "Begin again, with no signals and a new token",
    examples: ["waitcond reset web", "waitcond reset web --keep-token --generation 1"],
  })
    .option("--keep-token", "let the machines use the tokens that they have")
    .option("--generation <n>", "do nothing once past this generation, so as to be safe to repeat", wholeNumber(1));
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const handle = await client.resetHandle(name, { keep_token: flags.keepToken, generation: flags.generation });
    printAnswer(flags, handle, () => [
      handle.changed
        ? `Now in generation ${handle.generation}.`
        : `Not reset, since it is in generation ${handle.generation} already.`,
      renderHeadline(handle, nowMs()),
      ...(flags.keepToken ? [] : renderCredentials(handle)),
    ]);
  });
}

export function addDeleteCommand(program: Command): void {
  const command = addClientCommand(program, "delete <name...>", {
    summary: "Delete handles",
    details: "Those who wait are told that it was cancelled. Safe to repeat.",
    examples: ["waitcond delete web db"],
  });
  setAction(command, async ({ client }, names, flags) => {
    for (const name of names) {
      const answer = await client.deleteHandle(name);
      printEach(flags, answer, () => renderDeletion(answer, `handle ${name}`));
    }
  });
}
