// The commands that wrap and check userdata.
import type { Command } from "commander";
import { ApiError, type UserdataCheck, type UserdataQuery } from "../../client/index.js";
import { logModes, POWERSHELL_FILE, userdataEncodings, userdataFormats } from "../../userdata/vocabulary.js";
import { commaList, oneOf, parseNonEmpty, parseSeconds, readBytes, readText, repeatable } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { isForPrograms, printAnswer } from "../output.js";
import { print, styled } from "../terminal/text.js";

type UserdataFlags = ReturnType<ReturnType<typeof addUserdataOptions>["opts"]>;

function addUserdataOptions<Args extends unknown[]>(command: Command<Args>) {
  return command
    .option(
      "-f, --format <format>",
      `the form of the result: ${userdataFormats.join(", ")} (default: the one that suits the input)`,
      oneOf(userdataFormats),
    )
    .option("--id <id>", "the id that the machine reports as (default: its host name)", parseNonEmpty)
    .option(
      "--ready <check>",
      "report success only once this is up: tcp:PORT, a URL, unit:NAME or cmd:COMMAND; repeatable",
      repeatable(parseNonEmpty),
    )
    .option("--ready-timeout <duration>", "how long all the --ready checks may take (default: 10m)", parseSeconds)
    .option("--ignore <module>", "a cloud-init module whose failure is tolerated; repeatable", commaList(parseNonEmpty))
    .option(
      "--logs <mode>",
      "which output to send: live (the default), keep (live, and kept after a success), failure (only a failure's last lines) or none",
      oneOf(logModes),
    )
    .option(
      "--proxy <url>",
      "an HTTP proxy for the machine's reports, or \"none\" (default: the machine's own)",
      parseNonEmpty,
    )
    .option("--ca-file <file>", "a private certificate authority for the machine to trust, in PEM")
    .option("--encoding <encoding>", `encode the result: ${userdataEncodings.join(", ")}`, oneOf(userdataEncodings));
}

/** Sends the file with its flags. A file's name says that it is PowerShell, unless its text says something else. */
async function submitUserdata<Answer extends UserdataCheck>(
  file: string | undefined,
  flags: UserdataFlags,
  send: (body: Buffer<ArrayBuffer>, query: UserdataQuery) => Promise<Answer>,
): Promise<Answer> {
  const { format, id, ready, ignore, logs, proxy, encoding } = flags;
  const ca = flags.caFile === undefined ? undefined : await readText(flags.caFile);
  const query = { format, id, ready, ignore, logs, proxy, encoding, ca, ready_timeout: flags.readyTimeout };
  const hasNoBody = file === undefined && (format === "boothook" || process.stdin.isTTY);
  const body = hasNoBody ? Buffer.alloc(0) : await readBytes(file ?? "-");
  const answer =
    format === undefined && POWERSHELL_FILE.test(file ?? "")
      ? await send(body, { ...query, format: "powershell" }).catch((error: unknown) => {
          if (error instanceof ApiError && error.problem.cause === "wrong_kind") return send(body, query);
          throw error;
        })
      : await send(body, query);
  print(
    answer.warnings.map(({ code, detail }) => [styled("yellow", `Warning (${code}): `), detail]),
    process.stderr,
  );
  return answer;
}

export function addUserdataCommands(program: Command): void {
  const wrap = addUserdataOptions(
    addClientCommand(program, "userdata <name> [file]", {
      summary: "Wrap userdata so that it always reports",
      details:
        "The result does what the original did, and reports the machine's stages, output and result to the handle. " +
        "It takes a script, a cloud-config, a MIME archive, an Ignition config, or PowerShell or batch for " +
        "Windows. The result holds a token, so treat it as a secret.",
      operands: { file: "the userdata (default: standard input, as with -)" },
      examples: [
        "waitcond userdata web cloud-config.yaml > user-data",
        "waitcond userdata web setup.sh --id web-1 --ready http://localhost/health",
        "waitcond userdata win10 setup.ps1",
      ],
    }),
  );
  setAction(wrap, async ({ client }, name, file, flags) => {
    const isBinary = flags.encoding === "gzip";
    if (isBinary && (process.stdout.isTTY || isForPrograms(flags)))
      throw new CommandError("gzip is not text. Send it to a file, or use --encoding gzip+base64.");
    const answer = await submitUserdata(file, flags, (body, query) =>
      client.wrapUserdata(name, body, { ...query, encoding: isBinary ? "gzip+base64" : query.encoding, as: "json" }),
    );
    if (isForPrograms(flags)) printAnswer(flags, answer, () => []);
    else process.stdout.write(Buffer.from(answer.userdata, isBinary ? "base64" : "utf8"));
  });

  const check = addUserdataOptions(
    addClientCommand(program, "check-userdata [file]", {
      summary: "Check userdata for mistakes, without a handle",
      details:
        "It prints the kind of userdata that it found, and any warnings. It exits with 2 if the userdata cannot be " +
        "wrapped.",
      operands: { file: "the userdata (default: standard input, as with -)" },
      examples: ["waitcond check-userdata cloud-config.yaml"],
    }),
  );
  setAction(check, async ({ client }, file, flags) => {
    const answer = await submitUserdata(file, flags, (body, query) => client.checkUserdata(body, query));
    printAnswer(flags, answer, () => [`Its kind is ${answer.kind}, and it can be wrapped as ${answer.format}.`]);
  });
}
