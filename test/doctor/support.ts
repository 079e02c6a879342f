// The doctor as a process, in which the name wait.test leads to 127.0.0.1.
import { projectPath } from "../support/files.js";
import { run } from "../support/processes.js";
import { bin } from "../support/server.js";

type Target = { env: Record<string, string> };

export const withResolver = { NODE_OPTIONS: `--require "${projectPath("test/doctor/resolver.cjs")}"` };

export const runDoctor = ({ env }: Target, ...args: string[]) =>
  run(process.execPath, [bin, "doctor", "--wait", "0", ...args], { env: { ...env, ...withResolver } });

/** Gives the JSON, with each check under its name as "status: detail > hint", and the names by their status. */
export async function examine(target: Target, ...args: string[]) {
  const { code, stdout } = await runDoctor(target, "--json", ...args);
  const report = JSON.parse(stdout);
  const named = (wanted: string) => report.checks.filter(({ status }) => status === wanted).map(({ name }) => name);
  const said = Object.fromEntries(
    report.checks.map(({ name, status, detail, hint }) => [name, `${status}: ${detail}${hint ? ` > ${hint}` : ""}`]),
  );
  expect([report.checks.length, Object.keys(said).length]).toEqual([20, 20]);
  expect([code, report.ok]).toEqual(named("failed").length > 0 ? [1, false] : [0, true]);
  return { ...report, said, failed: named("failed"), skipped: named("skipped"), passed: named("passed") };
}

/** All that a server shows of its work: its lists, its counters and its log. */
export async function readTraces(server) {
  const metrics = (await server.api("GET", "/metrics")).text.split("\n");
  return {
    handles: (await server.ok("GET", "/v1/handles?all_projects=true")).items,
    rejections: (await server.ok("GET", "/v1/rejections")).items,
    counters: metrics.filter((line) => /^waitcond_\w+_(total|count)\b/.test(line) && !line.includes("_cpu_")),
    log: server
      .log()
      .split("\n")
      .filter((line) => !line.includes('"createProbe"')),
  };
}
