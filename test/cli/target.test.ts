import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Command } from "commander";
import { buildProgram } from "../../src/cli/program.js";
import { projectText } from "../support/files.js";
import { listen } from "../support/listen.js";
import { scratchFolder, start } from "../support/processes.js";
import { bin, startServer, useServer } from "../support/server.js";
import { runHere } from "./in-process.js";

const server = useServer();

/** With no settings but the data folder. */
const local = (args: string[], env = {}) => runHere(args, { WAITCOND_DATA_DIR: server.dataFolder, ...env });

function fileOf(content: string | Buffer) {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, content);
  return file;
}

describe("finding the server", () => {
  it("needs no settings for the local one", async () => {
    const { stdout } = await local(["whoami", "--json"], { WAITCOND_URL: "", WAITCOND_API_KEY: "" });
    expect(JSON.parse(stdout)).toMatchObject({ url: server.url, role: "admin" });
  });

  it("knows the local one by its URL", async () => {
    const url = `${server.url.replace("127.0.0.1", "localhost")}/`;
    expect((await local(["--url", url, "whoami", "--field", "url"])).stdout).toBe(`${server.url}\n`);
  });

  it("never sends the local admin key elsewhere", async () => {
    let requests = 0;
    const { url } = await listen(createServer((_, response) => response.end(String(++requests))));
    const { code, stderr } = await local(["list"], { WAITCOND_URL: url, WAITCOND_ADMIN_KEY: server.adminKey });
    expect({ code, requests }).toEqual({ code: 2, requests: 0 });
    expect(stderr).toContain("needs an API key");
  });

  it("uses a unix socket, and the admin key that the server was given", async () => {
    const url = `unix:${join(scratchFolder(), "api.sock")}`;
    const settings = { WAITCOND_ADMIN_KEY: "a-key-of-my-own-choosing", WAITCOND_PUBLIC_URL: server.url };
    const { dataFolder } = await startServer({ WAITCOND_LISTEN: url, ...settings });
    expect((await local(["whoami", "--field", "url", "--data-dir", dataFolder], settings)).stdout).toBe(`${url}\n`);
  });

  it.each(["utf8", "utf16le"] as const)("reads a key file in %s with a byte-order mark and CRLF", async (encoding) => {
    const { key } = await server.ok("POST", "/v1/keys", { name: encoding, role: "read" });
    const env = { WAITCOND_API_KEY_FILE: fileOf(Buffer.from(`\ufeff${key}\r\n`, encoding)) };
    expect((await local(["whoami", "--field", "name"], env)).stdout).toBe(`${encoding}\n`);
  });

  it("prefers a flag to a variable", async () => {
    const args = ["whoami", "--api-key-file", fileOf(server.adminKey), "--project", "flag", "--field", "project"];
    expect((await local(args, { WAITCOND_API_KEY: "wrong", WAITCOND_PROJECT: "variable" })).stdout).toBe("flag\n");
  });
});

describe("a mistake", () => {
  it.each([
    [["list", "--api-key", "wrong"], "does not accept the API key from --api-key"],
    [["list", "--api-key", ""], "is empty"],
    [["list", "--api-key", "a", "--api-key-file", "b"], "not both"],
    [["list", "--api-key-file", "no-such-file"], "Cannot read no-such-file"],
    [["list", "--url", "localhost:1"], "must begin with http://"],
    [["list", "--data-dir", "no-such-folder"], "waitcond serve"],
    [["shwo"], "Did you mean show?"],
    [["wait"], "missing required argument"],
    [["wait", "web", "--id", ""], "It is empty"],
    [["create", ""], "It is empty"],
    [["create", "--count", "two"], "whole number"],
    [["create", "--timeout", "soon"], "10m"],
    [["create", "--expect", "a,,b"], "is empty"],
    [["create", "--label", "prod"], "key=value"],
    [["create", "a b"], "name must be"],
    [["show", "absent"], "no handle named absent"],
    [["update", "web"], "Give a setting"],
    [["create", "web", "--reset", "--reuse"], "cannot be used with"],
    [["extend", "web"], "Give the extra time"],
    [["signal", "web", "--data", "{a:1}"], "not JSON"],
    [["show", ".."], "cannot be"],
    [["whoami", "--field", "nmae"], "It has url, name"],
  ])("in %j gets one line and exit 2", async (args, words) => {
    const { code, stdout, stderr } = await local(args);
    expect({ code, stdout, stderr }).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/^waitcond: .*\n$/),
    });
    expect(stderr).toContain(words);
  });
});

describe("the program", () => {
  it("tells its version", async () => {
    const { version } = JSON.parse(projectText("package.json"));
    expect(await server.cli(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  it.each(["serve", "wait"])("ends quietly when nobody reads the help of %s", async (command) => {
    const { child, finished } = start(process.execPath, [bin, command, "--help"]);
    child.stdout.destroy();
    expect(await finished).toMatchObject({ code: 141, stderr: "" });
  });

  it("has help with examples", async () => {
    const examples = expect.stringContaining("Examples:\n  waitcond ");
    for (const args of [["--help"], ["wait", "--help"], ["help", "create"], ["key", "create", "-h"]]) {
      expect(await local(args)).toMatchObject({ code: 0, stdout: examples });
    }
  });

  it("describes every command, argument and flag, and gives examples", async () => {
    const list = (parent: Command, words: string[]): [Command, string[]][] =>
      parent.commands.flatMap((each) => [[each, [...words, each.name()]], ...list(each, [...words, each.name()])]);
    const lacking = [];
    for (const [command, words] of list(buildProgram(), [])) {
      const parts = [...command.registeredArguments, ...command.options.filter(({ hidden }) => !hidden)];
      lacking.push(...parts.filter(({ description }) => description === "").map((part) => [...words, part.name()]));
      const { stdout } = await local([...words, "--help"]);
      if (command.commands.length === 0 && !stdout.split("Examples:")[1]?.includes(`waitcond ${words.join(" ")}`))
        lacking.push([...words, "examples"]);
    }
    expect(lacking).toEqual([]);
  });

  it("loads no package but commander for a client command", async () => {
    const { name } = await server.create();
    const report = 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")))';
    const { code, stderr } = await server.cli(["show", name], { env: { NODE_OPTIONS: `--require ${fileOf(report)}` } });
    expect(code).toBe(0);
    expect([...new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))]).toEqual(["commander"]);
  });
});
