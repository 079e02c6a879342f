// The command that checks a server, and the way by which machines reach it.
import { InvalidArgumentError, type Command } from "commander";
import { POLL_SECONDS } from "../../client/wait.js";
import { parseNonEmpty, parseSeconds } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { DoctorDisplay } from "../doctor/view.js";
import { exitCodes } from "../errors.js";
import { isForPrograms, printAnswer } from "../output.js";

const LONGEST_WAIT_SECONDS = 43_200;

function parseWait(text: string): number {
  const seconds = Math.ceil(parseSeconds(text));
  if (seconds > LONGEST_WAIT_SECONDS) throw new InvalidArgumentError("The longest wait is 12h.");
  return seconds;
}

export function addDoctorCommand(program: Command): void {
  const command = addClientCommand(program, "doctor", {
    summary: "Find out why signals do not arrive",
    details:
      "It checks the server and its disk, and the public URL with its certificate and any proxy. Then it prints a " +
      "line that tests the way from a machine. It touches no handle. Exits 1 when a check fails.",
    examples: [
      "waitcond doctor",
      "waitcond doctor --ca-file ca.pem --wait 10m",
      "waitcond doctor --wait 0 --field guest_sh",
    ],
  })
    .option("--ca-file <file>", "a private CA that machines are given, as PEM", parseNonEmpty)
    .option("--wait <duration>", "how long a request must last, or 0 to skip that", parseWait, POLL_SECONDS);
  setAction(command, async ({ client, url }, flags) => {
    // These load Node's TLS and DNS, which would slow the start of every other command.
    const [{ readCa }, { Examination }] = await Promise.all([
      import("../doctor/ca.js"),
      import("../doctor/examine.js"),
    ]);
    const ca = flags.caFile === undefined ? undefined : await readCa(flags.caFile);
    const display = new DoctorDisplay(url, isForPrograms(flags));
    const report = await new Examination(client, { ca, waitSeconds: flags.wait }, display).run();
    display.finish(report);
    const ok = report.checks.every(({ status }) => status !== "failed");
    const noLines = { guest_sh: null, guest_powershell: null, guest_expires_at: null };
    printAnswer(flags, { ok, url, ...noLines, ...report }, () => []);
    process.exitCode = ok ? exitCodes.succeeded : exitCodes.failed;
  });
}
