// The commands that change the course of a handle's wait: start, extend, cancel, forget, revoke, reset and delete.
import type { Command } from "commander";
import { spokenId } from "../../text/wording.js";
import { parseSeconds, wholeNumber } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { printAnswer, printEach } from "../output.js";
import { suggest } from "../suggest.js";
import { dim } from "../terminal/text.js";
import { renderDeletion } from "../views/common.js";
import { renderCredentials, renderHeadline } from "../views/handle.js";

export function addStartCommand(program: Command): void {
  const command = addClientCommand(program, "start <name>", {
    summary: "Start a handle's clock, or reopen the handle",
    details:
      "Use it for a handle that was created with --start manual, or for one that timed out, failed or was " +
      "cancelled. Its signals and token stay, and signals that came late now count. A handle that is running or " +
      "has succeeded is left as it is.",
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
    summary: "Give a pending handle more time",
    details: "Only the present deadline moves. The handle's timeout stays the same for its next round.",
    examples: ["waitcond extend web 5m", "waitcond extend web --by 1h"],
  })
    .argument("[duration]", "the extra time, as 300, 5m or 1h30m", parseSeconds)
    .option("--by <duration>", "the same as the duration argument", parseSeconds);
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
    details: "Whoever waits for the handle is told that it was cancelled. The command start reopens it.",
    examples: ['waitcond cancel web --reason "wrong image"'],
  }).option("-r, --reason <text>", "the reason to give to whoever waits");
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const handle = await client.cancelHandle(name, { reason: flags.reason });
    const tooLate =
      handle.state === "cancelled" ? "It had been cancelled already." : "Not cancelled, since it had settled already.";
    printAnswer(flags, handle, () => [...(handle.changed ? [] : [tooLate]), renderHeadline(handle, nowMs())]);
  });
}

export function addForgetCommand(program: Command): void {
  const command = addClientCommand(program, "forget <name> <id>", {
    summary: "Remove a machine's result, so it can signal again",
    details: "Use it for a machine that has been repaired or replaced. A token that is bound to the id is revoked.",
    examples: ["waitcond forget web web-2 && waitcond start web"],
  }).option("--keep-token", "keep the bound token valid, for a machine that is rebuilt from the same userdata");
  setAction(command, async ({ client, nowMs }, name, id, flags) => {
    const handle = await client.forgetId(name, id, { keep_token: flags.keepToken });
    const done = handle.forgotten ? `Forgot ${spokenId(id)}.` : `There was nothing of ${spokenId(id)} to forget.`;
    printAnswer(flags, handle, () => [done, renderHeadline(handle, nowMs())]);
  });
}

export function addRevokeCommand(program: Command): void {
  const command = addClientCommand(program, "revoke <name>", {
    summary: "Revoke a handle's tokens, and keep its results",
    details:
      "Use it when a token has leaked. It prints the new credentials, which machines that have not signalled yet " +
      "will need.",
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
    summary: "Begin a new round, with no signals and a new token",
    details:
      "The handle keeps its settings, and its generation goes up by one. Machines that have the old token are " +
      "refused.",
    examples: ["waitcond reset web", "waitcond reset web --keep-token --generation 1"],
  })
    .option("--keep-token", "keep the tokens that machines have valid")
    .option(
      "--generation <n>",
      "do nothing if the handle is past this generation, which makes a retry safe",
      wholeNumber(1),
    );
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
    details: "Whoever waits for one is told that it was cancelled. A name that no handle has is not an error.",
    operands: { name: "the handles' names" },
    examples: ["waitcond delete web db"],
  });
  setAction(command, async ({ client }, names, flags) => {
    for (const name of names) {
      const answer = await client.deleteHandle(name);
      printEach(flags, answer, () => renderDeletion(answer, `handle ${name}`));
    }
  });
}
