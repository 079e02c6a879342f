// Real Heat with the plug-in, a waitcond server for it, and two tenants. HEAT=newest runs the newest Heat in place of
// Debian's.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { apiAt } from "../support/api.js";
import { projectPath } from "../support/files.js";
import { claimPorts, onFinish, run, scratchFolder } from "../support/processes.js";
import { type SpawnedServer, spawnServer } from "../support/server.js";
import { toolPath } from "../support/tools.js";
import { stacksOf } from "./stacks.js";

export { PATIENCE_MS, soon, type Stack } from "./stacks.js";

const PLUGIN = projectPath("integrations/heat");
export const environmentFile = join(PLUGIN, "environment.yaml");

export const isNewest = process.env.HEAT === "newest";
if (process.env.HEAT && !isNewest) throw new Error(`HEAT must be "newest" or unset, not "${process.env.HEAT}".`);
const venv = isNewest ? toolPath("heat-newest") : "";
/** The Python that Heat runs on. */
export const python = join(venv || "/usr", "bin/python3");

/** Begins a Python program that imports single modules of the plug-in, and so need not load all of Heat. */
export const SKIP_PACKAGE_IMPORTS = `import sys, types
sys.modules["waitcond_heat"] = types.ModuleType("waitcond_heat")
sys.modules["waitcond_heat"].__path__ = ["waitcond_heat"]`;

type Section = Record<string, string | number | boolean | undefined>;

type EngineOptions = {
  /** The folder to put in plugin_dirs, or false for a Heat that lacks the plug-in. */
  plugin?: string | false;
  /** Whether environment_dir has the plug-in's environment.yaml, or the path of another file to put there. */
  environment?: boolean | string;
  /** More options for [waitcond]. `undefined` takes one away. */
  options?: Section;
  /** More options for [DEFAULT]. */
  heatOptions?: Section;
};

type Waitcond = ReturnType<typeof apiAt> & { url: string };

type HeatOptions<Server> = EngineOptions & {
  /** A server that runs already, in place of a new one. */
  waitcond?: Server;
  /** Changes to the request that makes Heat's key. */
  key?: object;
};

const renderSection = (title: string, section: Section) =>
  Object.entries(section)
    .filter(([, value]) => value !== undefined)
    .reduce((text, [name, value]) => `${text}${name} = ${value}\n`, `[${title}]\n`);

export async function startHeat<Server extends Waitcond = SpawnedServer>(given: HeatOptions<Server> = {}) {
  const waitcond = given.waitcond ?? ((await spawnServer()) as Waitcond as Server);
  const keyRequest = { name: "heat", role: "write", project: "default", ...given.key };
  const { key } = await waitcond.ok("POST", "/v1/keys", keyRequest);
  const folder = scratchFolder();
  const path = (...names: string[]) => join(folder, ...names);
  const [state, keyFile, config] = [path("peer"), path("key"), path("heat.conf")];
  writeFileSync(keyFile, `${key}\n`);
  for (const name of ["environment.d", "released"]) mkdirSync(path(name));

  let current: { environmentFile: string; mappedByDefault: boolean };
  function configure({ plugin = PLUGIN, environment = false, options, heatOptions }: EngineOptions) {
    const own = join(plugin || PLUGIN, "environment.yaml");
    current = { environmentFile: existsSync(own) ? own : environmentFile, mappedByDefault: !!plugin && !environment };
    const installed = path("environment.d", "waitcond.yaml");
    rmSync(installed, { force: true });
    if (environment) copyFileSync(environment === true ? current.environmentFile : environment, installed);
    const plugin_dirs = [projectPath("test/heat/stand-ins"), plugin].filter(Boolean).join(",");
    writeFileSync(
      config,
      renderSection("DEFAULT", { plugin_dirs, environment_dir: path("environment.d"), ...heatOptions }) +
        renderSection("stand_ins", { released_dir: path("released") }) +
        renderSection("waitcond", { url: `${waitcond.url}/`, api_key_file: keyFile, ...options }),
    );
  }

  const env = {
    HEAT_PEER_CONFIG: config,
    HEAT_PEER_PORT_BASE: String(await claimPorts()),
    HEAT_PEER_QUICK: "1",
    HEAT_PEER_VENV: venv,
    HEAT_PEER_WORKERS: "1",
    PYTHONDONTWRITEBYTECODE: "1",
  };
  async function peer(command: string, ...args: string[]) {
    const ended = await run(projectPath("test/peers/heat/heat-peer"), [command, state, ...args], { env });
    if (ended.code !== 0) throw new Error(`heat-peer ${command} failed: ${ended.stderr}`);
    return ended.stdout;
  }

  async function logIn(user: string) {
    const stacks = stacksOf(JSON.parse(await peer("login", user)), {
      waitcond,
      environment: () => readFileSync(current.environmentFile, "utf8"),
      mappedByDefault: () => current.mappedByDefault,
      releasedFolder: path("released"),
    });
    const login = `source ${state}/env; export OS_USERNAME=${user} OS_PROJECT_NAME=${user}`;
    /** Runs commands as a user who is logged in to the cloud. */
    const shell = (commands: string, cwd?: string) => run("bash", ["-ec", `${login}\n${commands}`], { cwd });
    return { ...stacks, shell };
  }

  configure(given);
  onFinish(() => existsSync(state) && peer("stop"));
  await peer("start");
  const tenants = { demo: await logIn("demo"), other: await logIn("other") };
  const configFiles = [join(state, "etc/heat.conf"), config];

  return {
    ...tenants.demo,
    as: (user: keyof typeof tenants) => tenants[user],
    waitcond,
    key,
    keyFile,
    python,
    /** The files that heat-engine reads, in order, and the same as arguments. */
    configFiles,
    configArgs: configFiles.flatMap((file) => ["--config-file", file]),
    /** An option that is left out goes back to its default. No stack should be in progress. */
    async restartEngine(options: EngineOptions = {}) {
      configure(options);
      await peer("restart-engine");
    },
    log: () =>
      readdirSync(join(state, "log"))
        .filter((file) => file.startsWith("heat-"))
        .map((file) => readFileSync(join(state, "log", file), "utf8"))
        .join(""),
  };
}

export type Heat = Awaited<ReturnType<typeof startHeat<SpawnedServer>>>;
