import { createServer } from "node:http";
import { jest } from "@jest/globals";
import { listen } from "../support/listen.js";
import { eventually, run } from "../support/processes.js";
import { useServer } from "../support/server.js";
import { runHere } from "./in-process.js";

const server = useServer();
const waitcond = (args: string[], env = {}) => runHere(args, { ...server.env, ...env });

/** The output of a command that must succeed. A first argument is split at its spaces. */
async function cli(words: string, ...more: string[]) {
  const { code, stdout, stderr } = await waitcond([...words.split(" "), ...more]);
  if (code !== 0) throw new Error(`Exit ${code}: ${stderr}`);
  return stdout;
}
const json = async (words: string, ...more: string[]) => JSON.parse(await cli(words, ...more, "--json"));

describe("create", () => {
  const statusDefaulted = expect.objectContaining({ code: "status_defaulted" });

  it("takes every setting, and is safe to repeat", async () => {
    const command =
      "create full --expect a,b --expect c --count 2 --timeout 1h30m --start Manual --max-failures 1 " +
      "--idle-timeout 5m --strict --fail-on-malformed --keep forever --label env=a=b";
    const first = await json(command);
    expect(first).toMatchObject({ expect: ["a", "b", "c"], count: 2, timeout: 5400, start: "manual", strict: true });
    expect(first).toMatchObject({ max_failures: 1, idle_timeout: 300, fail_on_malformed: true, keep: "forever" });
    expect(first.labels).toEqual({ env: "a=b" });
    expect(await json(command)).toMatchObject({ changed: false, token: first.token });
  });

  it.each([[[]], [["--strict"]], [["--expect", "it's $HOME"]]])("shows a line that works, with %j", async (flags) => {
    const shown = await cli("create", ...flags);
    expect((await run("sh", ["-c", /curl .*/.exec(shown)[0]])).code).toBe(0);
    const { items } = await server.read({ name: shown.split(" ")[0] }, "/signals");
    expect(items).toMatchObject([{ status: "SUCCESS", notes: expect.not.arrayContaining([statusDefaulted]) }]);
  });

  it("reads ids from a file as Windows saves it", async () => {
    const input = "\ufeffweb-1\r\n web,2 \r\n\r\n";
    const { stdout } = await server.cli(["create", "--expect-file", "-", "--field", "expect"], { input });
    expect(stdout).toBe('["web-1","web,2"]\n');
  });

  it("changes only the settings given on a pending handle", async () => {
    const handle = await server.create({ count: 3, timeout: 77, labels: { a: "1" } });
    await server.signal(handle);
    expect(await cli(`create ${handle.name} --field signal_url`)).toBe(`${handle.signal_url}\n`);
    expect(await json(`create ${handle.name} --strict`)).toMatchObject({
      state: "pending",
      count: 3,
      timeout: 77,
      strict: true,
      labels: { a: "1" },
    });
  });

  it("exits 2 on a settled handle and changes nothing, unless told to reuse or reset it", async () => {
    const { name, token } = await server.create({ timeout: 77 });
    await server.signal(await server.read({ name }));
    const refused = await waitcond(["create", name, "--count", "2", "--field", "token"]);
    expect(refused).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/it succeeded at .*--reset.*--reuse/),
    });
    expect(await json(`create ${name} --reuse`)).toMatchObject({ state: "succeeded", count: 1, token });
    const again = await json(`create ${name} --reset --count 2`);
    expect(again).toMatchObject({ state: "pending", generation: 2, received: 0, count: 2, timeout: 77 });
    expect(again.token).not.toBe(token);
  });

  it("says so when a count that stays is short of the ids given, and drops it with --no-count", async () => {
    const { name } = await server.create({ count: 2 });
    const args = ["create", name, "--reset", "--expect", "a,b,c", "--field", "count"];
    expect(await waitcond(args)).toEqual({ code: 0, stdout: "2\n", stderr: expect.stringContaining("2 of these 3") });
    expect(await waitcond([...args, "--no-count"])).toEqual({ code: 0, stdout: "3\n", stderr: "" });
  });

  it("says so when its own change settles the handle", async () => {
    const handle = await server.create({ count: 2 });
    await server.signal(handle);
    const { code, stderr } = await waitcond(["create", handle.name, "--count", "1", "--json"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("have settled it") });
  });
});

describe("stepping in", () => {
  it("update changes just what is given", async () => {
    const { name } = await server.create({ timeout: 60, strict: true, idle_timeout: 9, labels: { a: "1", b: "2" } });
    const updated = await json(`update ${name} --count 3 --no-idle-timeout --label c=3 --remove-label a`);
    expect(updated).toMatchObject({ count: 3, timeout: 60, strict: true, idle_timeout: null });
    expect(updated.labels).toEqual({ b: "2", c: "3" });
  });

  it("update keeps a label that another adds meanwhile", async () => {
    const { name } = await server.create();
    const relay = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      if (request.method === "PATCH") await server.ok("PATCH", request.url, { labels: { theirs: "1" } });
      response.end((await server.api(request.method, request.url, body.length > 0 ? body : undefined)).text);
    });
    const { labels } = await json(`update ${name} --label mine=2 --url ${(await listen(relay)).url}`);
    expect(labels).toEqual({ theirs: "1", mine: "2" });
  });

  it("extend moves the deadline, and says why when it cannot", async () => {
    const { name, deadline } = await server.create({ timeout: 60 });
    await cli(`extend ${name} 5m`);
    const extended = await json(`extend ${name} --by 5`);
    expect([Date.parse(extended.deadline) - Date.parse(deadline), extended.timeout]).toEqual([305_000, 60]);
    expect(await cli(`events ${name}`)).toContain("extended by 5m, to ");
    await server.ok("POST", `/v1/handles/${name}/cancel`);
    expect(await waitcond(["extend", name, "5m"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("was cancelled"),
    });
  });

  it("leaves a forgotten id's token good with --keep-token", async () => {
    const { name } = await server.create();
    const bound = await server.ok("PUT", `/v1/handles/${name}/tokens/a`);
    await server.signal(bound, { status: "FAILURE" });
    expect(await cli(`forget ${name} a --keep-token`)).toContain("Forgot a.");
    expect((await server.signal(bound)).status).toBe(200);
  });

  it("rescues a failed handle with forget, start and signal", async () => {
    const { name } = await server.create({ strict: true });
    expect(await cli(`signal ${name} --id a --exit-code 3`)).toContain("failed");
    expect(await cli(`signal ${name} --id a`)).toContain("Not counted");
    expect(await cli(`start ${name}`)).toContain(`waitcond forget ${name}`);
    expect(await cli(`forget ${name} a`)).toContain("Forgot a.");
    expect(await cli(`start ${name}`)).toContain("pending");
    expect(await json(`signal ${name} --id a --status success`)).toMatchObject({ counted: true, state: "succeeded" });
  });

  it.each(["--status", "--exit-code"])("does not take an empty %s for a success", async (flag) => {
    const handle = await server.create();
    expect((await waitcond(["signal", handle.name, flag, ""])).code).toBe(2);
    expect((await server.read(handle)).received).toBe(0);
  });

  it("sends the end of a log that is too large for a signal", async () => {
    const { name } = await server.create();
    const input = `${"x".repeat(2_000_000)}\nthe end`;
    expect((await server.cli(["signal", name, "--id", "a", "--log-file", "-"], { input })).stdout).toContain(
      "truncated",
    );
    expect(await cli(`signals ${name} a`)).toMatch(/the end\n$/);
  });

  it("says when a start, a cancel or a reset had nothing to do", async () => {
    const { name } = await server.create();
    expect(await cli(`start ${name}`)).toMatch(/^Nothing to start, since its clock is running already\.\n/);
    await cli(`cancel ${name} --reason first`);
    expect(await cli(`cancel ${name} --reason second`)).toBe(
      `It had been cancelled already.\n${name} cancelled: first\n`,
    );
    expect(await cli(`reset ${name} --generation 1`)).toMatch(/^Now in generation 2\.\n/);
    expect(await cli(`reset ${name} --generation 1`)).toMatch(/^Not reset, since it is in generation 2 already\.\n/);
    await cli(`signal ${name}`);
    expect(await cli(`start ${name}`)).toMatch(/^Nothing to start, since it has succeeded already\.\n/);
  });

  it("cancels, resets and deletes", async () => {
    const { name, token } = await server.create();
    expect(await cli(`cancel ${name} --reason oops`)).toBe(`${name} cancelled: oops\n`);
    expect(await json(`reset ${name} --keep-token`)).toMatchObject({ generation: 2, state: "pending", token });
    expect(await cli(`delete ${name} absent`)).toBe(`Deleted the handle ${name}.\nThere was no handle absent.\n`);
  });
});

describe("for machines", () => {
  it("token with a new revision forgets the result and revokes the old token, once", async () => {
    const { name } = await server.create();
    const old = await json(`token ${name} a --revision 1`);
    await server.signal(old);
    expect(await json(`token ${name} a --revision 1`)).toMatchObject({ replaced: false, token: old.token });
    expect(await cli(`token ${name} a --revision 2`)).toContain("a must signal anew");
    expect(await server.read({ name })).toMatchObject({ state: "pending", received: 0 });
    expect((await server.signal(old)).body.code).toBe("token_revoked");
  });

  it("revoke gives a new token and keeps the results", async () => {
    const old = await server.create({ count: 2 });
    await server.signal(old);
    const renewed = await json(`revoke ${old.name}`);
    expect((await server.signal(old)).body.code).toBe("token_revoked");
    expect((await server.signal(renewed)).body).toMatchObject({ state: "succeeded", received: 2 });
  });

  it.each([
    ["", 1],
    [" --keep-successes", 2],
  ])("update --count 1%s leaves %i of two successes for a count that grows again", async (flag, received) => {
    const handle = await server.create({ count: 2 });
    for (const id of ["a", "b"]) await server.signal(handle, { status: "SUCCESS", id });
    await cli(`update ${handle.name} --count 1${flag}`);
    expect(await json(`update ${handle.name} --count 2`)).toMatchObject({ received });
  });

  it("token gives credentials for one id", async () => {
    const { name } = await server.create();
    expect((await server.signal(await json(`token ${name} web-1`))).body.id).toBe("web-1");
  });

  it("data keeps long numbers, and gives text bare", async () => {
    const { name } = await server.create();
    await cli(`signal ${name} --id a --data`, '{"n": 12345678901234567890, "f": 1.50, "s": "1e999"}');
    await cli(`signal ${name} --id __proto__ --data-text`, "two\nlines");
    expect(await cli(`data ${name} a`)).toBe('{"n":12345678901234567890,"f":1.50,"s":"1e999"}\n');
    expect(await cli(`data ${name} a --field n`)).toBe("12345678901234567890\n");
    expect(await cli(`data ${name} __proto__`)).toBe("two\nlines\n");
    expect(await cli(`data ${name}`)).toContain('"__proto__": "two\\nlines"');
    expect(await cli(`wait ${name} --id a --json`)).toContain("12345678901234567890");
  });
});

describe("looking", () => {
  it("show tells who reported, who is missing and what was refused, and keeps the token back", async () => {
    const handle = await server.create({ expect: ["a", "网络", "c"], count: 2, max_failures: 1 });
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    await server.signal(handle, { status: "FAILURE", id: "网络", reason: "disk full" });
    await server.signal(handle, { status: "SUCCESS", id: "d" });
    const shown = await cli(`show ${handle.name}`);
    expect(shown).toMatch(
      /Missing +c\n[^]*\nID {4}STATUS.*\n网络 {2}FAILURE.*disk full\na {5}SUCCESS[^]*unexpected_id/,
    );
    expect(shown).not.toContain(handle.token);
  });

  it("show leaves out what was refused before a reset", async () => {
    const handle = await server.create();
    await server.signal(handle, "{a}");
    await server.signal(await json(`reset ${handle.name}`), { stauts: "ok" });
    const shown = await cli(`show ${handle.name}`);
    expect(shown).toMatch(/Refused +1\n[^]*unknown_field/);
    expect(shown).not.toContain("invalid_json");
  });

  it("does not take an answer that was slow on its way for a clock that is wrong", async () => {
    const slow = createServer((_, response) => {
      const now = new Date();
      const key = { name: "ci", role: "read", project: "default", created_at: now };
      jest.spyOn(Date, "now").mockReturnValue(now.getTime() + 600_000);
      response.setHeader("Date", now.toUTCString()).end(JSON.stringify({ items: [key], next: null }));
    });
    expect(await cli(`key list --url ${(await listen(slow)).url}`)).toContain("10m ago");
  });

  it("show gives the beginning of a failure's data, but not to a read key", async () => {
    const handle = await server.create({ count: 2 });
    await server.signal(handle, { status: "SUCCESS", id: "a", data: "a join token" });
    await server.signal(handle, {
      status: "FAILURE",
      id: 7,
      data: `Access is denied\r\n${"  at Setup\r\n".repeat(50)}`,
    });
    const shown = await cli(`show ${handle.name}`);
    expect(shown).toMatch(
      /Data of the failure from id 7\n {2}Access is denied\n( +at Setup\n){19}For the rest: waitcond data \S+ 7\n/,
    );
    expect(shown).not.toContain("a join token");
    const { key } = await server.ok("POST", "/v1/keys", { name: "onlooker", role: "read" });
    expect(await cli(`show ${handle.name} --api-key ${key}`)).not.toMatch(/Data|denied/);
  });

  it.each(["show", "wait"])("%s masks a token in a failure's data", async (command) => {
    const handle = await server.create();
    await server.signal(handle, { status: "FAILURE", data: `Cannot post to ${handle.signal_url}` });
    const { stdout } = await waitcond([command, handle.name]);
    expect(stdout).toContain(`Cannot post to ${handle.endpoint}/[token]\n`);
  });

  it("rejections gives each cause and fix, and folds equal ones", async () => {
    const handle = await server.create();
    for (const body of ["{a}", "{a}", { status: "maybe" }]) await server.signal(handle, body);
    const shown = await cli(`rejections ${handle.name} --code invalid_json --since 1h`);
    expect(shown).toMatch(/^\S+ +invalid_json.* 2 times.*\n +why .*\n +fix .*\n +body +\{a\}\n +at +\{\[HERE\]a\}\n$/);
  });

  it("list filters, and says when there is more", async () => {
    for (const name of ["ls-1", "ls-2", "ls-3"]) await server.create({ name, labels: { set: "ls" } });
    await server.ok("POST", "/v1/handles/ls-2/cancel");
    expect(await cli("list --label set=ls --state pending,timed-out --field name")).toBe("ls-3\nls-1\n");
    const { stdout, stderr } = await waitcond(["list", "--prefix", "ls-", "--limit", "1"]);
    expect(stdout).toMatch(/^NAME +STATE +RECEIVED.*\nls-3 +pending +0\/1 .*\n$/);
    expect(stderr).toContain("--all");
  });

  it("finds the one failure in a large fleet, and --all reads past the server's largest page", async () => {
    const handle = await server.create({ count: 1001 });
    for (let round = 0; round < 13; round++) await Promise.all(Array.from({ length: 77 }, () => server.signal(handle)));
    const ids = (await cli(`signals ${handle.name} --all --field id`)).trim().split("\n");
    expect(new Set(ids).size).toBe(1001);
    await server.signal(handle, { status: "FAILURE", id: "zz" });
    expect(await cli(`show ${handle.name}`)).toMatch(/\nID +STATUS.*\nzz +FAILURE/);
    expect(await cli(`signals ${handle.name} --status failure --field id`)).toBe("zz\n");
  });

  it("list --watch prints a handle again when it changes", async () => {
    const [, changing] = [await server.create({ name: "watch-1" }), await server.create({ name: "watch-2" })];
    const { output, child } = server.startCli(["list", "--watch", "--prefix", "watch-"]);
    await eventually(() => output.stdout.includes("watch-1"));
    await server.signal(changing);
    await eventually(() => output.stdout.includes("succeeded"));
    child.kill();
    expect(output.stdout.match(/^\S+/gm)).toEqual(["NAME", "watch-2", "watch-1", "watch-2"]);
  });

  it("events --follow gives the past and then the news", async () => {
    const handle = await server.create();
    const { output, child } = server.startCli(["events", handle.name, "--follow", "--field", "type"]);
    await eventually(() => output.stdout);
    await server.signal(handle);
    await eventually(() => output.stdout.includes("settled"));
    child.kill();
    expect(output.stdout).toBe("created\nsignal\nsettled\n");
  });
});

describe("key", () => {
  it("makes a key in a project, lists it and deletes it", async () => {
    const env = { WAITCOND_API_KEY: (await cli("key create ci --role read --project prod")).trim() };
    expect((await waitcond(["whoami"], env)).stdout).toMatch(/Role +read\n +Project +prod/);
    expect((await waitcond(["create"], env)).code).toBe(2);
    expect(await cli("key list")).toMatch(/\nci +read +prod /);
    expect(await cli("key delete ci")).toBe("Deleted the key ci.\n");
    expect((await waitcond(["whoami"], env)).code).toBe(2);
  });

  it("rotates the signing key", async () => {
    const old = await server.create();
    await cli("key rotate-signing");
    expect((await server.create()).token.split(".")[0]).not.toBe(old.token.split(".")[0]);
    expect((await server.signal(old)).status).toBe(200);
  });
});
