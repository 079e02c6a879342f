// The script behind the provisioners, run as they run it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { listen } from "../support/listen.js";
import { eventually, freePort, run, scratchFolder } from "../support/processes.js";
import { describeWith, findProgram } from "../support/programs.js";
import { useServer } from "../support/server.js";

const script = projectPath("integrations/terraform/internal/step.sh");
const server = useServer();

function step(name: string, env: object, [shell, ...args] = ["sh"]) {
  const defaults = { HANDLE: "a", NEEDED: "1", FOLDER: join(scratchFolder(), "answers") };
  return run(shell, [...args, script, name], { env: { ...server.env, ...defaults, ...env } });
}

describeWith(
  "dash",
  "bash",
  "busybox",
)("in each shell", () => {
  it.each([["dash"], ["bash"], ["busybox sh"]])(
    "%s shows a reason as text, with the key in no arguments",
    async (shell) => {
      const folder = scratchFolder();
      const spy = `#!/bin/sh\necho "$@" >>${folder}/arguments\nexec ${findProgram("curl")} "$@"\n`;
      writeFileSync(join(folder, "curl"), spy, { mode: 0o755 });
      const handle = await server.create({ start: "manual", labels: { verdict: "succeeded", reason: "a label" } });
      const reason = 'C:\\new "x","code":"ok" $(id) 100%s é';
      await server.signal(handle, { id: "a", status: "FAILURE", reason });
      const env = { HANDLE: handle.name, PATH: `${folder}:${process.env.PATH}` };
      expect(await step("wait", env, shell.split(" "))).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(reason),
      });
      const given = readFileSync(join(folder, "arguments"), "utf8");
      expect(given).toContain(handle.name);
      expect(given).not.toContain(server.adminKey);
    },
  );
});

it("takes a key file and an address as people save them", async () => {
  const file = join(scratchFolder(), "key");
  writeFileSync(file, `\uFEFF ${server.adminKey} \r\n`);
  const env = { WAITCOND_API_KEY: undefined, WAITCOND_API_KEY_FILE: file, WAITCOND_URL: ` ${server.url}/\r` };
  expect(await step("create", { ...env, HANDLE: "saved" })).toMatchObject({ code: 0 });
  expect(await server.read({ name: "saved" })).toMatchObject({ start: "manual" });
});

it.each([
  [{ WAITCOND_URL: undefined }, "Set WAITCOND_URL"],
  [{ WAITCOND_API_KEY: " " }, "Set WAITCOND_API_KEY"],
  [{ WAITCOND_API_KEY_FILE: "key" }, "not both"],
  [{ WAITCOND_API_KEY: undefined, WAITCOND_API_KEY_FILE: "absent" }, "cannot be read"],
  [{ WAITCOND_API_KEY: "not-the-key-at-all" }, "key"],
  [{ WAITCOND_RETRY_SECONDS: "1m" }, "whole number"],
])("names the mistake in %j", async (env, cause) => {
  expect(await step("create", env)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

it("gives up on a server that stays down", async () => {
  const env = { WAITCOND_URL: `http://127.0.0.1:${await freePort()}`, WAITCOND_RETRY_SECONDS: "1" };
  expect(await step("delete", env)).toMatchObject({ code: 1, stderr: expect.stringContaining("Could not ask") });
});

it("gives up at once on https:// for a server that speaks no TLS", async () => {
  const { code, stdout } = await step("delete", { WAITCOND_URL: server.url.replace("http:", "https:") });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
});

it.each([
  ["wait", 200],
  ["delete", 200],
  ["forget", 200],
  ["forget", 404],
  ["create", 302],
])("does not let %s take another program's %i for waitcond's answer", async (name, status) => {
  const other = createServer((_, response) => response.writeHead(status, { location: "/" }).end("Please log in"));
  const { url: WAITCOND_URL } = await listen(other);
  const { code, stderr } = await step(name, { WAITCOND_URL, SENDER: "a" });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("not waitcond's") });
});

it("says that a handle was cancelled, and leaves no answer", async () => {
  const handle = await server.create({ start: "manual" });
  const FOLDER = join(scratchFolder(), "answers");
  const waited = step("wait", { HANDLE: handle.name, FOLDER });
  await eventually(async () => (await server.read(handle)).started_at);
  await server.ok("POST", `/v1/handles/${handle.name}/cancel`, { reason: "wrong image" });
  expect(await waited).toMatchObject({ code: 1, stderr: expect.stringContaining("wrong image") });
  expect(existsSync(FOLDER)).toBe(false);
});

it("can have the server forget a result and keep its token", async () => {
  const handle = await server.create({ start: "manual" });
  const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/a`);
  await server.signal(bound, { status: "FAILURE" });
  await step("forget", { HANDLE: handle.name, SENDER: "a" });
  expect((await server.signal(bound)).body).toMatchObject({ outcome: "counted", received: 1 });
  await step("revoke", { HANDLE: handle.name, SENDER: "a" });
  expect((await server.signal(bound)).body.code).toBe("token_revoked");
});
