// The command line. It is read once, and a mistake in it ends the process before anything has started.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const USAGE = `Usage: npm run bench -- [SCENARIO...] [FLAG...]

  --postgres URL   Also measure on this PostgreSQL server, in databases that are made and dropped
  --heat           Also measure real Heat
  --build DIR      Measure this built checkout in place of the present one
  --against DIR    Measure this built checkout side by side: the rates, the lone signal and idle memory
  --heap MIB       Cap the server's heap; for the bystanders it is 512
  --rounds N       Measure for so many rounds after the warm-up; by default 7 for most
  --runs N         Start so many servers where each run has its own: bystanders, storm, deadlines, memory
  --limit SECONDS  Give a piece of heavy work up after so long; by default 300
  --machines N     Let so many machines beat or boot; by default 10,000, and 20,000 to overload the server
  --seconds N      Let them beat for so long; by default 720 on one handle, and otherwise 120
  --profile DIR    Run the measured server with --cpu-prof, into a folder in DIR for each scenario`;

export function refuse(mistake: string): never {
  console.error(`${mistake}\n\n${USAGE}`);
  process.exit(2);
}

function parseFlags() {
  const text = { type: "string" } as const;
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        postgres: text,
        heat: { type: "boolean" },
        build: text,
        against: text,
        heap: text,
        runs: text,
        limit: text,
        rounds: text,
        machines: text,
        seconds: text,
        profile: text,
      },
    });
  } catch (error) {
    refuse((error as Error).message);
  }
}

/** npm runs a script in the project's folder, and says in INIT_CWD where the user stood. */
const resolvePath = (path: string) => resolve(process.env.INIT_CWD ?? "", path);

function findCommand(checkout: string): string {
  const command = resolve(resolvePath(checkout), "dist/cli/main.js");
  return existsSync(command) ? command : refuse(`There is no ${command}. Build that checkout first.`);
}

function parseCount(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^[1-9]\d{0,5}$/.test(text) ? Number(text) : refuse(`--${flag} takes a whole number from 1 to 999999.`);
}

const { values, positionals } = parseFlags();

export const options = {
  scenarios: positionals,
  postgres: values.postgres,
  heat: values.heat,
  /** The `waitcond` command of the build that is measured. */
  command: findCommand(values.build ?? fileURLToPath(new URL("../..", import.meta.url))),
  otherCommand: values.against === undefined ? undefined : findCommand(values.against),
  heapMiB: parseCount("heap", values.heap),
  runs: parseCount("runs", values.runs),
  limitSeconds: parseCount("limit", values.limit),
  rounds: parseCount("rounds", values.rounds),
  machines: parseCount("machines", values.machines),
  seconds: parseCount("seconds", values.seconds),
  profileFolder: values.profile === undefined ? undefined : resolvePath(values.profile),
};
