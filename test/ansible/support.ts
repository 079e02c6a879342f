import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { findProgram } from "../support/programs.js";

export const collection = projectPath("integrations/ansible");

/** A home folder with the collection installed as the manual says, and programs that run in it. */
export async function ansibleFor(server: { env: object }) {
  const cwd = scratchFolder();
  const ownEnv = { ...server.env, ANSIBLE_HOME: cwd, ANSIBLE_NOCOLOR: "1", ANSIBLE_PIPELINING: "1", LC_ALL: "C.UTF-8" };
  const program = (name: string, args: string[], env = {}) => run(name, args, { cwd, env: { ...ownEnv, ...env } });
  const installed = await program("ansible-galaxy", ["collection", "install", "--offline", collection]);
  if (installed.code !== 0) throw new Error(installed.stderr);

  /** Runs tasks on this computer, each whatever became of the last, and gives their results in order. */
  async function play(tasks: object[], { args = [] as string[], env = {} } = {}) {
    const names = tasks.map((_, index) => `r${index}`);
    const playbook = {
      hosts: "localhost",
      connection: "local",
      gather_facts: false,
      module_defaults: { "group/waitcond.waitcond.api": { retry_seconds: 60 } },
      tasks: [
        ...tasks.map((task, index) => ({ ...task, register: names[index], ignore_errors: true })),
        { debug: { msg: `RESULTS {{ [${names}] | to_json | b64encode }}` } },
      ],
    };
    writeFileSync(join(cwd, "play.json"), JSON.stringify([playbook]));
    const { stdout, stderr } = await program("ansible-playbook", ["play.json", ...args], env);
    const encoded = /"RESULTS ([\w+/=]+)"/.exec(stdout)?.[1];
    if (encoded === undefined) throw new Error(stdout + stderr);
    return { results: JSON.parse(Buffer.from(encoded, "base64").toString()), printed: stdout + stderr };
  }

  /** Runs one module as a play would, and gives its result. It takes a fraction of a play's time. */
  async function runModule(name: string, options: object, env = {}) {
    const [python, ...flags] = /^#!\s*(.*)/.exec(readFileSync(findProgram("ansible-playbook"), "utf8"))[1].split(" ");
    const module = `ansible_collections.waitcond.waitcond.plugins.modules.${name}`;
    const { stdout, stderr } = await run(python, [...flags, "-m", module], {
      env: { ...ownEnv, PYTHONPATH: join(cwd, "collections"), ...env },
      input: JSON.stringify({ ANSIBLE_MODULE_ARGS: options }),
    });
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  }

  return { cwd, program, play, runModule };
}

export const handle = (options: object, keywords = {}) => ({ "waitcond.waitcond.handle": options, ...keywords });
export const wait = (options: object, keywords = {}) => ({ "waitcond.waitcond.wait": options, ...keywords });
export const inCheckMode = { check_mode: true };
