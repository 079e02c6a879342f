import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { scratchFolder, start } from "../support/processes.js";
import type { Server } from "../support/server.js";

type Env = Record<string, string | undefined>;

/** An initialised copy of one of the project's configurations, with a state of its own. */
export async function stackOf(server: { env: Env }, configuration: string, files: Record<string, string> = {}) {
  const copy = scratchFolder();
  for (const folder of ["integrations/terraform", configuration]) {
    cpSync(projectPath(folder), join(copy, folder), {
      recursive: true,
      filter: (path) => !/\.terraform|tfstate/.test(path),
    });
  }
  const cwd = join(copy, configuration);
  mkdirSync(join(cwd, "scripts"));
  const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  for (const [name, text] of Object.entries(files)) write(name, text);
  const state = () => readFileSync(join(cwd, "terraform.tfstate"), "utf8");
  let printed = "";

  async function tofu([command, ...args]: string[], env: Env = {}) {
    const options = { cwd, env: { ...server.env, TF_CLI_CONFIG_FILE: "/dev/null", ...env } };
    const { code, stdout, stderr } = await start("tofu", [command, "-no-color", "-input=false", ...args], options)
      .finished;
    printed += stdout + stderr;
    // Errors are wrapped to the terminal's width.
    return { code, stdout, error: stderr.replace(/\s+/g, " ") };
  }

  async function must(args: string[], env?: Env) {
    const { code, error } = await tofu(args, env);
    if (code !== 0) throw new Error(`tofu ${args.join(" ")} failed: ${error}`);
  }

  function outputs() {
    const entries = Object.entries(JSON.parse(state()).outputs);
    return Object.fromEntries(entries.map(([name, { value }]) => [name, value]));
  }

  await must(["init"]);
  return {
    cwd,
    write,
    state,
    tofu,
    outputs,
    printed: () => printed,
    /** Variables that hold from now on. */
    set: (variables: object) => write("terraform.tfvars.json", JSON.stringify(variables)),
    apply: (args: string[] = [], env?: Env) => must(["apply", "-auto-approve", ...args], env).then(outputs),
    destroy: () => must(["destroy", "-auto-approve"]),
    /** The error of an apply that must fail. */
    async failedApply(args: string[] = [], env?: Env) {
      const { code, error } = await tofu(["apply", "-auto-approve", ...args], env);
      expect(code).toBe(1);
      return error;
    },
    async expectEmptyPlan(env?: Env) {
      expect(await tofu(["plan", "-detailed-exitcode"], env)).toMatchObject({ code: 0 });
    },
  };
}

export const SEND_RANDOM_DATA = `waitcond-data "$(od -An -N8 -tx1 /dev/urandom | tr -d ' \\n')"\n`;

/** The fleet, in which each machine succeeds with data of its own unless `files` hold another script for it. */
export function fleetOf(server: Server, files: Record<string, string> = {}) {
  const scripts = Object.fromEntries(["a", "b", "c"].map((name) => [`scripts/${name}`, SEND_RANDOM_DATA]));
  return stackOf(server, "test/terraform/fleet", { ...scripts, ...files });
}

export const machine = (name: string) => `module.machine["${name}"].terraform_data.machine`;

export const handlesOf = async (server: Server) => (await server.ok("GET", "/v1/handles")).items;
