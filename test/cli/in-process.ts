// The command, run from its source in this process, since starting Node costs far more than most commands do.
// One runs at a time. A test of input, of a terminal, or of a command that goes on running starts a real process.
import { jest } from "@jest/globals";
import { buildProgram, runProgram } from "../../src/cli/program.js";

/** `env` is all the variables that it gets. */
export async function runHere(args: string[], env: Record<string, string>) {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    jest.spyOn(process, name, "get").mockReturnValue({ write: (text: string) => (output[name] += text) });
  jest.replaceProperty(process, "env", env);
  try {
    await runProgram(buildProgram(), args);
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    jest.restoreAllMocks();
  }
}
