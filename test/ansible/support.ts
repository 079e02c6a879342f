// Real Ansible with the collection installed. Each test names the releases that it runs on, so that the suite stays
// short. ANSIBLE=debian or ANSIBLE=newest runs every test on that one, and every task in a real play.
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { run, scratchFolder, start } from "../support/processes.js";
import { describeWith } from "../support/programs.js";

const tools = process.env.WAITCOND_TOOLS ?? join(homedir(), ".cache/waitcond-tools");
const FOLDERS = { debian: "/usr/bin", newest: join(tools, "ansible-newest/bin") };
type Release = keyof typeof FOLDERS;

const chosen = process.env.ANSIBLE as Release | undefined;
if (chosen && !(chosen in FOLDERS)) throw new Error(`ANSIBLE must be "debian", "newest" or unset, not "${chosen}".`);

export const runsEverything = Boolean(chosen);

type Ansible = Awaited<ReturnType<typeof install>>;

/** A home folder with the collection installed as the manual says, and programs that run in it. */
async function install(release: Release, server: { env: object }) {
  const cwd = scratchFolder();
  // By default Ansible looks at its workers a thousand times a second, which costs more than all else in a wait.
  writeFileSync(
    join(cwd, "ansible.cfg"),
    "[defaults]\ninternal_poll_interval = 0.05\nmodule_compression = ZIP_STORED\n",
  );
  const ownEnv = {
    // Nothing here uses TLS, and Ansible would load the system's certificates for every request.
    SSL_CERT_FILE: "/dev/null",
    ...server.env,
    ANSIBLE_HOME: cwd,
    ANSIBLE_NOCOLOR: "1",
    ANSIBLE_PIPELINING: "1",
    LC_ALL: "C.UTF-8",
  };
  const begin = (name: string, args: string[], env = {}) =>
    start(join(FOLDERS[release], name), args, { cwd, env: { ...ownEnv, ...env } });
  const program = (...args: Parameters<typeof begin>) => begin(...args).finished;
  const collection = projectPath("integrations/ansible");
  const installed = await program("ansible-galaxy", ["collection", "install", "--offline", collection]);
  if (installed.code !== 0) throw new Error(installed.stderr);
  let playbooks = 0;

  /** Runs a playbook, which must meet with no deprecation. */
  function beginPlaybook(text: string, { args = [] as string[], env = {} } = {}) {
    const file = `playbook-${++playbooks}.yml`;
    writeFileSync(join(cwd, file), text);
    const { child, output, finished } = begin("ansible-playbook", [file, ...args], env);
    const printed = finished.then(({ stdout, stderr }) => {
      expect(stdout + stderr).not.toContain("[DEPRECATION WARNING]");
      return stdout + stderr;
    });
    /** What a `show` task prints, as soon as it has. */
    const untilShown = (label: string) =>
      new Promise<ReturnType<typeof readShown>>((resolve, reject) => {
        child.stdout.on("data", () => {
          const shown = readShown(label, output.stdout);
          if (shown !== undefined) resolve(shown);
        });
        printed.then((text) => reject(new Error(text)), reject);
      });
    return { untilShown, printed };
  }

  const playbook = (...args: Parameters<typeof beginPlaybook>) => beginPlaybook(...args).printed;

  /** Runs tasks on this computer, each whatever became of the last, and gives their results in order. */
  async function play(tasks: object[], options?: Parameters<typeof playbook>[1]) {
    const names = tasks.map((_, index) => `r${index}`);
    const registered = tasks.map((task, index) => ({ ...task, register: names[index], ignore_errors: true }));
    const printed = await playbook(toPlaybook([...registered, show("RESULTS", `[${names}]`)]), options);
    const results = readShown("RESULTS", printed);
    if (results === undefined) throw new Error(printed);
    return { results, printed };
  }

  /** Like `play`, for tasks that need no action plug-in. It runs their modules alone, in a third of the time. */
  async function runModules(tasks: { check_mode?: boolean }[], { env = {} } = {}) {
    const results = [];
    for (const { check_mode = false, ...task } of tasks) {
      const [[name, options]] = Object.entries<object>(task);
      const module = `ansible_collections.${name.replace(/\w+$/, "plugins.modules.$&")}`;
      const { stdout, stderr } = await run(join(FOLDERS[release], "python3"), ["-m", module], {
        env: { ...ownEnv, PYTHONPATH: join(cwd, "collections"), ...env },
        input: JSON.stringify({ ANSIBLE_MODULE_ARGS: { ...options, _ansible_check_mode: check_mode } }),
      });
      if (stdout === "") throw new Error(stderr);
      results.push(JSON.parse(stdout));
    }
    return { results };
  }

  return { cwd, program, beginPlaybook, playbook, play, modules: runsEverything ? play : runModules };
}

/** Declares the tests of `body` for each release. What it is given is ready inside hooks and tests. */
export function describeOn(releases: Release[], title: string, server: { env: object }, body: (on: Ansible) => void) {
  for (const release of chosen ? [chosen] : releases)
    describeWith(join(FOLDERS[release], "ansible-playbook"))(`${title} (${release} ansible-core)`, () => {
      const ansible = {} as Ansible;
      beforeAll(async () => void Object.assign(ansible, await install(release, server)));
      body(ansible);
    });
}

export function toPlaybook(tasks: object[]) {
  const module_defaults = { "group/waitcond.waitcond.api": { retry_seconds: 60 } };
  return JSON.stringify([{ hosts: "localhost", connection: "local", gather_facts: false, module_defaults, tasks }]);
}

/** A task that prints a value in base64, so that a search of the output for secrets does not find it. */
export const show = (label: string, value: string) => ({
  debug: { msg: `${label} {{ ${value} | to_json | b64encode }}` },
});

export function readShown(label: string, printed: string) {
  const encoded = new RegExp(`"${label} ([\\w+/=]+)"`).exec(printed)?.[1];
  return encoded && JSON.parse(Buffer.from(encoded, "base64").toString());
}

const task =
  (module: string) =>
  (options: object, keywords = {}) => ({ [`waitcond.waitcond.${module}`]: options, ...keywords });

export const [handle, userdata, wait] = ["handle", "userdata", "wait"].map(task);
export const inCheckMode = { check_mode: true };
