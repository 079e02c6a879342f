// The two releases of better-sqlite3, of which the server loads one.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath, projectText } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";

/** Loads SQLite in an installation that has these packages, on a Node that claims this version of Node-API. */
async function load(napi: number, packages: Record<string, string>) {
  const folder = scratchFolder();
  for (const name of ["package.json", "dist/problems", "dist/text", "dist/store/drivers/sqlite/library.js"])
    cpSync(projectPath(name), join(folder, name), { recursive: true });
  for (const [name, code] of Object.entries(packages)) {
    mkdirSync(join(folder, "node_modules", name), { recursive: true });
    writeFileSync(join(folder, "node_modules", name, "package.json"), "{}");
    writeFileSync(join(folder, "node_modules", name, "index.js"), code);
  }
  const program = `Object.defineProperty(process.versions, "napi", { value: "${napi}" });
    const { loadSqlite } = await import("./dist/store/drivers/sqlite/library.js");
    try { console.log(loadSqlite().name); } catch (error) { console.log(error.constructor.name, error.message); }`;
  return (await run(process.execPath, ["--input-type=module", "-e", program], { cwd: folder })).stdout.trim();
}

const release = (name: string, opening = "") =>
  `module.exports = class ${name} { constructor() { ${opening} } close() {} }`;
const both = { "better-sqlite3": release("Twelve"), "better-sqlite3-napi": release("Thirteen") };

it.each([
  [9, "Twelve"],
  [10, "Thirteen"],
  [11, "Thirteen"],
])("with Node-API %i, loads release %s", async (napi, name) => {
  expect(await load(napi, both)).toBe(name);
});

it("never falls back on release 12, which can abort a newer Node, and says how to get the other", async () => {
  expect(await load(10, { "better-sqlite3": release("Twelve") })).toMatch(
    /^StartError Cannot load SQLite.*\nInstall waitcond again/,
  );
});

it("says how to compile a binary that this machine cannot load", async () => {
  const unfit = release("Thirteen", 'throw new Error("GLIBC_2.34 not found");');
  expect(await load(10, { ...both, "better-sqlite3-napi": unfit })).toMatch(
    /^StartError .*GLIBC_2.34 not found\n.*node-gyp rebuild.*node_modules\/better-sqlite3-napi\.$/,
  );
});

// npm drops this line whenever it rewrites the lockfile, so put it back. Without it, `npm ci` runs node-gyp for
// release 13, and leaves the package out where there is no Python or make.
it('has "gypfile": false for release 13 in the lockfile', () => {
  const { packages } = JSON.parse(projectText("package-lock.json"));
  expect(packages["node_modules/better-sqlite3-napi"]).toMatchObject({ gypfile: false });
});
