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
    .option("-f, --format <format>", `${userdataFormats.join(", ")} (default: by its kind)`, oneOf(userdataFormats))
    .option("--id <id>", "the id to report as (default: the host name)", parseNonEmpty)
    .option(
      "--ready <check>",
      "wait for tcp:PORT, a URL, unit:NAME or cmd:COMMAND; may repeat",
      repeatable(parseNonEmpty),
    )
    .option("--ready-timeout <duration>", "how long the checks may take (default: 10m)", parseSeconds)
    .option("--ignore <module>", "a cloud-init module that may fail; may repeat", commaList(parseNonEmpty))
    .option("--logs <mode>", "live (the default), keep, failure or none: which output to send", oneOf(logModes))
    .option("--proxy <url>", "a proxy for the machine's signals, or none", parseNonEmpty)
    .option("--ca-file <file>", "a private certificate authority for the machine to trust, in PEM")
    .option("--encoding <encoding>", userdataEncodings.join(", "), oneOf(userdataEncodings));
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
        "It takes a script, a cloud-config, MIME, Ignition and the forms for Windows. The result holds a token. " +
        "With no file, or -, it reads standard input.",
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
      summary: "Find the kind of userdata and its mistakes, with no handle",
      examples: ["waitcond check-userdata cloud-config.yaml"],
    }),
  );
  setAction(check, async ({ client }, file, flags) => {
    const answer = await submitUserdata(file, flags, (body, query) => client.checkUserdata(body, query));
    printAnswer(flags, answer, () => [`Its kind is ${answer.kind}, and it can be wrapped as ${answer.format}.`]);
  });
}
