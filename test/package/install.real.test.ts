// The last commit, tried as a new user would. It needs the npm registry.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { sees, seesHandles, visit } from "../dashboard/browser.js";
import { codeBlocks, projectPath, projectText } from "../support/files.js";
import { eventually, freePort, onFinish, run, scratchFolder, start } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { ltsNode } from "../support/tools.js";

const LIMIT_MS = 30 * 60_000;
const readme = codeBlocks("README.md");
const { devDependencies } = JSON.parse(projectText("package.json"));
const nodes = [
  { name: "this Node", node: process.execPath },
  // npm 12 refuses git URLs and install scripts unless they are allowed.
  { name: "the LTS Node with npm 12", node: join(ltsNode, "bin/node"), npm: "npm@12" },
];

/** A user whose shell finds `node`, with a home for global packages and for data. `npm` replaces Node's own. */
async function userWith({ node, npm }: { node: string; npm?: string }) {
  const home = scratchFolder();
  const prefix = dirname(dirname(node));
  const env = {
    ...Object.fromEntries(
      Object.keys(process.env).flatMap((name) => (name.startsWith("npm_") ? [[name, undefined]] : [])),
    ),
    PATH: [join(home, "global/bin"), dirname(node), process.env.PATH].join(delimiter),
    XDG_DATA_HOME: join(home, "share"),
    npm_config_prefix: join(home, "global"),
    npm_config_nodedir: existsSync(join(prefix, "include/node")) ? prefix : undefined,
    // A current Node needs no compiler, so it gets none.
    NODE_GYP_FORCE_PYTHON: prefix === ltsNode ? "/bin/false" : undefined,
    // The default port may be in use on the machine that runs this.
    WAITCOND_LISTEN: `127.0.0.1:${await freePort()}`,
  };

  async function types(lines: string, cwd: string, more = {}) {
    const { code, stdout, stderr } = await run("sh", ["-ec", lines], { cwd, env: { ...env, ...more } });
    if (code !== 0) throw new Error(`${lines}\nexited ${code}:\n${stdout}${stderr}`);
    return stdout + stderr;
  }

  async function serves(line: string, cwd: string) {
    // npm passes no signal on through a shell, so the server is stopped by its process group.
    const { child, output } = start("setsid", ["sh", "-c", line], { cwd, env });
    onFinish(() => child.exitCode === null && process.kill(-child.pid, "SIGKILL"));
    await eventually(() => output.stdout.includes('"listening"') || child.exitCode !== null, LIMIT_MS);
    if (child.exitCode !== null) throw new Error(`${line}\nexited:\n${output.stdout}${output.stderr}`);
    const adminKey = readFileSync(join(home, "share/waitcond/admin-key"), "utf8").trim();
    return { url: `http://${env.WAITCOND_LISTEN}`, adminKey };
  }

  if (npm !== undefined) await types(`npm install --global ${npm}`, home);
  return { home, types, serves };
}

async function expectFirstWait(user, server, cwd: string, lines = readme["A first wait"][0]) {
  expect(await user.types(lines, cwd)).toMatch(/web succeeded: 2 of 2 received/);
  const page = await visit(server);
  await seesHandles(page, ["web"]);
  await sees(page, "2 of 2");
}

for (const { name, ...programs } of nodes) {
  describeWith(
    programs.node,
    "git",
    "setsid",
    "chromium",
  )(`on ${name}`, () => {
    let clone: string;
    beforeAll(async () => {
      clone = scratchFolder();
      expect((await run("git", ["clone", "--quiet", projectPath(), clone])).code).toBe(0);
    });

    it(
      "a fresh clone runs the server and the first wait, as the README has them",
      async () => {
        const user = await userWith(programs);
        await expectFirstWait(user, await user.serves(readme.Run[0], clone), clone);
      },
      LIMIT_MS,
    );

    it.each(["a clone", "a git URL"])(
      "the README's global install from %s gives a working command",
      async (source) => {
        const user = await userWith(programs);
        const [inClone, fromGit] = readme["Install the command"];
        if (source === "a clone") await user.types(inClone, clone);
        else await user.types(fromGit.replace("GIT_URL", `git+file://${clone}`), user.home);
        const server = await user.serves("waitcond serve", user.home);
        await expectFirstWait(user, server, user.home, readme["A first wait"][0].replaceAll("npx ", ""));
      },
      LIMIT_MS,
    );

    it.each([
      ["its packed file", () => `"${clone}/$(cd ${clone} && npm pack --silent)"`],
      ["a git URL", () => `git+file://${clone}`],
    ])(
      "a project that installs it from %s has the command, the dashboard and the typed client",
      async (_, source) => {
        const user = await userWith(programs);
        const project = scratchFolder();
        const manifest = { type: "module", allowScripts: { "better-sqlite3": true } };
        writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
        writeFileSync(join(project, ".npmrc"), "allow-git=root\n");
        const types = ["typescript", "@types/node"].map((each) => `"${each}@${devDependencies[each]}"`);
        await user.types(`npm install ${source()} ${types.join(" ")}`, project);
        const server = await user.serves("npx waitcond serve", project);
        await expectFirstWait(user, server, project);

        const example = codeBlocks("docs/typescript.md")["The TypeScript client"][0].replace(/env\.\w+/g, "$&!");
        const misuse = "// @ts-expect-error: the types are real, so a wrong field is an error\nhandle.recieved;\n";
        writeFileSync(join(project, "main.ts"), example.replaceAll('"web"', '"typed"') + misuse);
        const env = { WAITCOND_URL: server.url, WAITCOND_API_KEY: server.adminKey };
        const compile = "npx tsc --strict --module nodenext --target es2023 --types node main.ts";
        expect(await user.types(`${compile} && node main.js`, project, env)).toContain("web-1 10.0.0.11");
      },
      LIMIT_MS,
    );
  });
}
