// What `npm pack` takes from a checkout that has been worked in.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectPath, projectText } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";

/** Running the examples leaves these. A state file holds tokens. */
const LEFTOVERS = [
  "terraform-provider/examples/local/terraform.tfstate",
  "terraform-provider/examples/local/terraform.tfstate.backup",
  "terraform-provider/examples/clouds/aws/terraform.tfvars",
  "terraform-provider/examples/local/.terraform/providers/program",
  "terraform-provider/examples/local/.terraform.lock.hcl",
  "terraform-provider/terraform-provider-waitcond",
  "heat/waitcond_heat/__pycache__/api.pyc",
  "heat/build/lib/api.py",
  "heat/waitcond_heat.egg-info/PKG-INFO",
  "heat/.mypy_cache/cache",
  "pulumi/node_modules/yaml/index.js",
  "pulumi/Pulumi.dev.yaml",
  "pulumi/.env",
].map((path) => `integrations/${path}`);

let packed: string[];

beforeAll(async () => {
  const folder = scratchFolder();
  for (const name of ["dist", "docs", "integrations", "migrations", "CHANGELOG.md", "README.md", ".gitignore"])
    cpSync(projectPath(name), join(folder, name), { recursive: true });
  // With no scripts, npm builds nothing.
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ ...JSON.parse(projectText("package.json")), scripts: {} }),
  );
  for (const path of LEFTOVERS) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), "");
  }
  const { stdout } = await run("npm", ["pack", "--dry-run", "--json"], { cwd: folder });
  packed = Object.values(JSON.parse(stdout))[0].files.map(({ path }) => path);
});

it("leaves out what running the examples leaves behind", () => {
  expect(packed.filter((path) => LEFTOVERS.includes(path))).toEqual([]);
});

it("has every committed file of the manual, the migrations and the integrations, but no tests", async () => {
  const { stdout } = await run("git", ["ls-files", "docs", "integrations", "migrations"], { cwd: projectPath() });
  const committed = stdout.trim().split("\n");
  const needless = committed.filter((path) => /_test\.go$|\/apitest\/|\/\.gitignore$/.test(path));
  expect(committed.filter((path) => !packed.includes(path))).toEqual(needless);
});
