#!/usr/bin/env node
import { exitCodes } from "./errors.js";
import { buildProgram, printError, runProgram } from "./program.js";

const program = buildProgram();

/** A server that runs is left out, since it must outlive whatever reads its log. Its help is not. */
program.hook("preAction", (_, command) => {
  if (command.name() === "serve") for (const stream of streams) stream.off("error", endOnWriteError);
});

function endOnWriteError(error: NodeJS.ErrnoException): void {
  if (error.code === "EPIPE") process.exit(exitCodes.closedPipe);
  printError(`Cannot write the output: ${error.message}`);
  process.exit(exitCodes.couldNotAsk);
}

const streams = [process.stdout, process.stderr];
for (const stream of streams) stream.on("error", endOnWriteError);

await runProgram(program, process.argv.slice(2));
