import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import jwt from "jsonwebtoken";
import { serverSettings, toVariableName } from "../../src/config/settings.js";
import { apiAt } from "../support/api.js";
import { eventually, run, scratchFile, scratchFolder, start } from "../support/processes.js";
import { bin, spawnServer, startServer } from "../support/server.js";

const fileWith = (text: string) => scratchFile("setting", text);

const variables = Object.entries(serverSettings).flatMap(([name, setting]) =>
  "secret" in setting ? [toVariableName(name), toVariableName(`${name}File`)] : toVariableName(name),
);

describe("a bad setting stops the start, with its name and the fix:", () => {
  const missing = join(scratchFolder(), "missing");
  const cases: [variable: string, value: string, words: string, others?: object][] = [
    ["WAITCOND_LISTEN", "http://127.0.0.1:8040", "must be like 127.0.0.1:8040"],
    ["WAITCOND_LISTEN", "127.0.0.1:65536", "must be like 127.0.0.1:8040"],
    ["WAITCOND_LISTEN", `unix:${missing}${"x".repeat(100)}`, "at most 103 bytes"],
    ["WAITCOND_LISTEN", `unix:${missing}/s`, "cannot be listened on", { WAITCOND_PUBLIC_URL: "http://wait.example" }],
    ["WAITCOND_SIGNAL_LISTEN", "127.0.0.1", "must be like 127.0.0.1:8040"],
    ["WAITCOND_PUBLIC_URL", "wait.example", "must be like https://wait.example"],
    ["WAITCOND_PUBLIC_URL", "https://wait.example/a;b", "no query, password or special characters"],
    ["WAITCOND_PUBLIC_URL", "https://me:hunter2@wait.example", "no query, password or special characters"],
    [
      "WAITCOND_PUBLIC_URL",
      "",
      "must be given when signals come over a unix socket",
      { WAITCOND_LISTEN: `unix:${missing}` },
    ],
    ["WAITCOND_DATA_DIR", fileWith(""), "must be a folder that this user can write to"],
    ["WAITCOND_DATABASE_URL", "mysql://me:hunter2@db.example/a", "must begin with postgres://"],
    ["WAITCOND_DATABASE_URL_FILE", missing, "cannot be read"],
    ["WAITCOND_ADMIN_KEY", "hunter2", "at least 16 characters"],
    ["WAITCOND_ADMIN_KEY", "", "must be given with PostgreSQL", { WAITCOND_DATABASE_URL: "postgres://db.example/a" }],
    ["WAITCOND_ADMIN_KEY_FILE", fileWith("\n"), "names a file that is empty"],
    ["WAITCOND_SECRET", "hunter2", "are both set", { WAITCOND_SECRET_FILE: fileWith("hunter2") }],
    ["WAITCOND_SECRET_FILE", scratchFolder(), "cannot be read"],
    ["WAITCOND_TLS_CERT", "", "must be set along with WAITCOND_TLS_KEY", { WAITCOND_TLS_KEY: missing }],
    ["WAITCOND_TLS_CERT", missing, "cannot be read", { WAITCOND_TLS_KEY: missing }],
    ["WAITCOND_TLS_KEY", "", "must be set along with WAITCOND_TLS_CERT", { WAITCOND_TLS_CERT: missing }],
    ["WAITCOND_TRUSTED_PROXIES", "true", "must be a list like"],
    ["WAITCOND_TRUSTED_PROXIES", "10.0.0.0/33", "must be a list like"],
    ["WAITCOND_USERDATA_CA", fileWith("text"), "must name a file with a PEM certificate"],
    ["WAITCOND_USERDATA_CA", fileWith("-----BEGIN PRIVATE KEY-----"), "holds a private key"],
    ["WAITCOND_MAX_DATA_WAITERS", "many", "a whole number"],
    ["WAITCOND_LIVE_LOGS", "maybe", "on or off"],
    ["WAITCOND_MAX_WAITERS", "0", "must be a whole number from 1 up"],
    ["WAITCOND_KEEP_REJECTIONS", "a month", "like 30d or 12h, or forever"],
    ["WAITCOND_LOG_LEVEL", "error", "must be info or warn"],
  ];

  it.each(cases)("%s=%s", async (variable, value, words, ...[others]) => {
    const { message } = await startServer({ ...others, [variable]: value }).catch((error) => error);
    expect(message).toMatch(new RegExp(`^${variable} \\(--[a-z-]+\\) .*$`));
    expect(message).toContain(words);
    expect(message).not.toContain("hunter2");
  });

  it.each([
    ["WAITCOND_ADMIN_KEY", "hunter2"],
    ["WAITCOND_SECRET_FILE", missing],
    ["WAITCOND_DATA_DIR", fileWith("")],
  ])("the command says so in one line and exits 1, for %s", async (variable, value) => {
    const env = { WAITCOND_LISTEN: "127.0.0.1:0", WAITCOND_DATA_DIR: scratchFolder(), [variable]: value };
    const { code, stdout, stderr } = await run(process.execPath, [bin, "serve"], { env });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toMatch(new RegExp(`^waitcond: ${variable} \\(--[a-z-]+\\) .*\n$`));
    expect(stderr).not.toContain("hunter2");
  });

  it("the command reads every setting from its variable", async () => {
    const { stdout } = await run(process.execPath, [bin, "serve", "--help"]);
    expect(new Set([...stdout.matchAll(/env:\s+(\w+)/g)].map(([, variable]) => variable))).toEqual(new Set(variables));
  });

  it("every setting has a case here", () => {
    expect(new Set(cases.map(([variable]) => variable))).toEqual(new Set(variables));
  });

  it("an address or a data folder that is in use", async () => {
    const { url, dataFolder } = await startServer();
    for (const variable of ["WAITCOND_LISTEN", "WAITCOND_SIGNAL_LISTEN"])
      await expect(startServer({ [variable]: new URL(url).host })).rejects.toThrow(
        new RegExp(`${variable} .*EADDRINUSE`),
      );
    await expect(startServer({ WAITCOND_DATA_DIR: dataFolder })).rejects.toThrow("Another waitcond server is using");
  });
});

it("takes a flag over its variable, and an empty variable for none", async () => {
  const [flagged, passedOver] = [scratchFolder(), join(scratchFolder(), "data")];
  const env = { ...Object.fromEntries(variables.map((variable) => [variable, ""])), WAITCOND_DATA_DIR: passedOver };
  const { output } = start(process.execPath, [bin, "serve", "--listen", "127.0.0.1:0", "--data-dir", flagged], { env });
  await eventually(() => output.stdout.includes('"listening"'));
  expect([flagged, passedOver].map((folder) => existsSync(join(folder, "waitcond.db")))).toEqual([true, false]);
});

it("logs refusals, but no accepted signal, at the level warn", async () => {
  const server = await spawnServer({
    WAITCOND_LOG_LEVEL: "WARN",
    WAITCOND_MAX_WAITERS: "100",
    WAITCOND_PUBLIC_URL: "https://wait.example",
  });
  const handle = await server.create();
  for (const body of ["{", "SUCCESS"]) await server.signal(handle, body);
  const lines = (await server.stop()).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).event)).toEqual(["listening", "signal_rejected", "stopping"]);
});

it.each([
  ["", 200],
  ["the secret of this test", 401],
])("with WAITCOND_SECRET='%s', a token signed with what a backup holds gets %i", async (secret, status) => {
  const server = await startServer({ WAITCOND_SECRET: secret });
  const handle = await server.create();
  const file = join(scratchFolder(), "backup.db");
  await server.cli(["backup", "--data-dir", server.dataFolder, file]);
  const copy = new BetterSqlite(file);
  const material = copy.prepare("SELECT material FROM signing_keys").pluck().get();
  copy.close();
  const token = jwt.sign(jwt.decode(handle.token), Buffer.from(material, "hex"), { keyid: "1" });
  expect((await server.signal({ ...handle, token })).status).toBe(status);
  expect(readFileSync(file).includes("the secret of this test")).toBe(false);
});

it("signs with the rotated key once a handle is reset, and no longer takes its old token", async () => {
  const server = await startServer();
  const handle = await server.create();
  expect((await server.cli(["key", "rotate-signing"])).stdout).toBe("New tokens are signed with key 2.\n");
  const reset = await server.ok("POST", `/v1/handles/${handle.name}/reset`);
  expect(jwt.decode(reset.token, { complete: true }).header.kid).toBe("2");
  expect((await server.signal(handle)).body.code).toBe("token_revoked");
  expect((await server.signal(reset)).body.counted).toBe(true);
});

it("makes a new admin key when its file is deleted, and keeps other keys and tokens", async () => {
  const server = await startServer();
  const handle = await server.create();
  const { key } = await server.ok("POST", "/v1/keys", { name: "ci", role: "write" });
  const file = join(server.dataFolder, "admin-key");
  await server.stop();
  rmSync(file);
  await server.launch();
  const statusWith = async (key: string) => (await apiAt(server.url, key).api("GET", "/v1/whoami")).status;
  const keys = [server.adminKey, readFileSync(file, "utf8").trim(), key];
  expect(await Promise.all(keys.map(statusWith))).toEqual([401, 200, 200]);
  expect((await server.signal(handle)).body.counted).toBe(true);
});

it("keeps its data folder private, with no token or stored key in the clear", async () => {
  const server = await startServer();
  const { token } = await server.create();
  const { key } = await server.ok("POST", "/v1/keys", { name: "ci", role: "write" });
  const files = readdirSync(server.dataFolder).map((name) => join(server.dataFolder, name));
  expect(files).toContain(join(server.dataFolder, "waitcond.db"));
  for (const path of [server.dataFolder, ...files]) expect([path, statSync(path).mode & 0o077]).toEqual([path, 0]);
  for (const file of files)
    for (const secret of [token.split(".")[2], key]) expect(readFileSync(file).includes(secret)).toBe(false);
});
