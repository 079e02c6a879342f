// Both ways to install the plug-in, on Debian's Heat and the newest. These load Heat's types, but run no Heat.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { toolPath } from "../support/tools.js";

const newest = join(toolPath("heat-newest"), "bin/python3");

const LOAD_TWICE = `
import sys
from heat.engine import environment, resources
from oslo_config import cfg
cfg.CONF.import_opt("plugin_dirs", "heat.common.config")
cfg.CONF.set_override("plugin_dirs", sys.argv[1:])
def load():
    env = environment.Environment({}, user_env=False)
    resources._load_global_resources(env)
    return env.get_class("Waitcond::Heat::WaitConditionHandle"), env.get_class("OS::Heat::WaitConditionHandle")
classes = {*load(), *load()}
print([each.__name__ for each in classes])`;

describeWith("heat-manage", newest)("installing the plug-in", () => {
  const [source, prefix] = [scratchFolder(), scratchFolder()];
  let env: { PYTHONPATH: string };

  beforeAll(async () => {
    cpSync(projectPath("integrations/heat"), source, { recursive: true });
    const installed = await run(newest, ["-m", "pip", "install", "--quiet", "--prefix", prefix, source]);
    expect(installed).toMatchObject({ code: 0 });
    const version = readdirSync(join(prefix, "lib")).find((name) => name.startsWith("python"));
    env = { PYTHONPATH: join(prefix, "lib", version, "site-packages") };
  }, 180_000);

  it.concurrent.each([
    ["Debian's", "/usr/bin/python3"],
    ["the newest", newest],
  ])("loads twice in one process of %s Heat, from pip's folder and from a copy", async (_, python) => {
    for (const [folder, variables] of [
      [join(prefix, "lib/heat"), env],
      [projectPath("integrations/heat"), {}],
    ]) {
      const loaded = await run(python, ["-Bc", LOAD_TWICE, folder], { env: variables, cwd: scratchFolder() });
      expect(loaded).toMatchObject({ code: 0, stdout: "['HeatHandle']\n" });
    }
  });

  it.concurrent("brings the command and the environment file", async () => {
    const { version } = JSON.parse(readFileSync(projectPath("package.json"), "utf8"));
    expect(readdirSync(env.PYTHONPATH)).toContain(`waitcond_heat-${version}.dist-info`);
    expect(existsSync(join(prefix, "share/waitcond-heat/environment.yaml"))).toBe(true);
    const checked = await run(join(prefix, "bin/waitcond-heat"), ["check", join(source, "environment.yaml")], { env });
    expect(checked).toMatchObject({ code: 1, stdout: expect.stringContaining("It cannot be read as a template") });
  });
});
