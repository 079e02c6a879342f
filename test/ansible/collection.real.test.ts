import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { eventually, freePort, onFinish } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer, type Server } from "../support/server.js";
import { ansibleFor, collection, handle, inCheckMode, wait } from "./support.js";

jest.setTimeout(180_000);

const example = join(collection, "example/site.yml");

it("the manual shows the example as it is", () => {
  expect(readFileSync(join(collection, "../../docs/ansible.md"), "utf8")).toContain(readFileSync(example, "utf8"));
});

describeWith("ansible-playbook")("the Ansible collection", () => {
  let server: Server;
  let ansible: Awaited<ReturnType<typeof ansibleFor>>;
  const exists = async (name: string) => (await server.api("GET", `/v1/handles/${name}`)).status === 200;
  const held = (name: string, settings = {}) => server.create({ name, start: "manual", keep: "forever", ...settings });

  beforeAll(async () => {
    server = await startServer();
    ansible = await ansibleFor(server);
  });

  it("checks the example without a change, runs it, and runs it again with no change", async () => {
    copyFileSync(example, join(ansible.cwd, "site.yml"));
    const site = async (...args: string[]) => (await ansible.program("ansible-playbook", ["site.yml", ...args])).stdout;
    expect(await site("--check")).toMatch(/ok=4 +changed=3 .*failed=0/);
    expect(await exists("web")).toBe(false);
    expect(await site()).toMatch(/"port": 8080[^]*ok=4 +changed=3 .*failed=0/);
    expect(await server.read({ name: "web" })).toMatchObject({ state: "succeeded", start: "manual", keep: "forever" });
    expect(await site()).toMatch(/"port": 8080[^]*ok=4 +changed=0 .*failed=0/);
  });

  it("changes settings in place, and check mode foretells each change without making it", async () => {
    const { token } = await held("tuned");
    const settings = { name: "tuned", expect: [" a ", 2], timeout: "90", labels: { shard: 7 }, strict: "yes" };
    const { results, printed } = await ansible.play(
      [handle(settings, inCheckMode), handle(settings), handle(settings, inCheckMode), handle(settings)],
      { args: ["--diff"] },
    );
    expect(results.map(({ changed }) => changed)).toEqual([true, true, false, false]);
    expect(results[0].handle.timeout).toBe(1800);
    expect(results[3]).toMatchObject({ token, handle: { expect: ["a", "2"], count: 2, labels: { shard: "7" } } });
    expect(printed).toMatch(/^\+ +"timeout": 90/m);
    expect(printed).not.toContain(token);
  });

  it("forgets a replaced machine once", async () => {
    await server.signal(await held("renewed", { expect: ["web/1"] }), { id: "web/1" });
    const options = { name: "renewed", expect: ["web/1"], forget: ["WEB/1"] };
    const { results } = await ansible.play([
      handle(options, inCheckMode),
      handle(options),
      handle(options, inCheckMode),
      handle(options),
    ]);
    expect(results).toMatchObject([
      { changed: true, handle: { received: 1 } },
      { changed: true, handle: { received: 0 } },
      { changed: false },
      { changed: false },
    ]);
  });

  it("deletes a handle once, and not in check mode", async () => {
    await held("doomed");
    const absent = { name: "doomed", state: "absent" };
    const { results } = await ansible.play([handle(absent, inCheckMode), handle(absent), handle(absent)]);
    expect(results.map(({ changed }) => changed)).toEqual([true, true, false]);
    expect(await exists("doomed")).toBe(false);
  });

  it("fails with a failure's reason, in which a template stays text", async () => {
    await server.signal(await held("broken"), { id: "a", status: "FAILURE", reason: "disk {{ 6 * 7 }} full" });
    const { results } = await ansible.play([wait({ name: "broken" })]);
    expect(results[0]).toMatchObject({ failed: true, code: "failed" });
    expect(results[0].msg).toContain("broken failed: a failed: disk {{ 6 * 7 }} full");
  });

  it("explains a timeout, and rescues the slow machine at the next run", async () => {
    const slow = await held("slow", { expect: ["a"], timeout: 1 });
    const first = await ansible.play([wait({ name: "slow" }, inCheckMode), wait({ name: "slow" })]);
    expect(first.results).toMatchObject([
      { changed: true, failed: false, handle: { started_at: null } },
      { failed: true, code: "timed_out", msg: expect.stringContaining("0 of 1 received; missing a") },
    ]);
    await server.signal(slow, { id: "a", data: "at last" });
    const second = await ansible.play([wait({ name: "slow" })]);
    expect(second.results).toMatchObject([{ changed: true, failed: false, data: { a: "at last" } }]);
  });

  it("waits through a restart of the server", async () => {
    const patient = await held("patient");
    const played = ansible.play([wait({ name: "patient" })]);
    await eventually(async () => (await server.read(patient)).started_at, 90_000);
    await server.stop("SIGKILL");
    await server.launch();
    await server.signal(patient, { id: "a", data: 1 });
    expect((await played).results).toMatchObject([{ failed: false, data: { a: 1 } }]);
  });

  it("never prints the key, whether it comes from an option, a file or the environment", async () => {
    const api_key_file = join(ansible.cwd, "key");
    writeFileSync(api_key_file, `\uFEFF${server.adminKey}\r\n`);
    const name = "secret";
    const given = await ansible.play(
      [handle({ name, api_key: server.adminKey }), handle({ name, api_key_file, url: ` ${server.url}/ ` })],
      { args: ["-vvvv"], env: { WAITCOND_API_KEY: undefined } },
    );
    const inherited = await ansible.play([handle({ name })], { args: ["-vvvv"] });
    expect([...given.results, ...inherited.results].map(({ handle }) => handle.name)).toEqual([name, name, name]);
    expect(given.printed).toContain("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER");
    expect(given.printed + inherited.printed).not.toContain(server.adminKey);
  });

  it("names the cause of each mistake", async () => {
    const other = createServer((request, response) => {
      response.writeHead(request.url.startsWith("/moved") ? 302 : 200, { location: "/" }).end("Please log in");
    });
    await once(other.listen(0, "127.0.0.1"), "listening");
    onFinish(() => other.close());
    const otherUrl = `http://127.0.0.1:${other.address().port}`;
    const name = "mistaken";
    const mistakes: [object, RegExp][] = [
      [handle({ name, count: 3, expect: ["a"] }), /count is 3, but expect lists only 1/],
      [handle({ name, forget: [".."] }), /cannot be "\.\."/],
      [handle({ name, api_key: "not-the-key-at-all" }), /key/],
      [handle({ name, api_key: "two\nlines" }), /line break/],
      [handle({ name, url: "localhost" }), /http:\/\//],
      [handle({ name, url: `http://127.0.0.1:${await freePort()}`, retry_seconds: 0 }), /Connection refused/],
      [wait({ name, url: otherUrl }), /not waitcond's/],
      [wait({ name, url: `${otherUrl}/moved` }), /HTTP 302/],
      [wait({ name }), /no handle named mistaken/],
    ];
    const { results } = await ansible.play(mistakes.map(([task]) => task));
    expect(results).toMatchObject(mistakes.map(([, cause]) => ({ failed: true, msg: expect.stringMatching(cause) })));
    expect(await exists(name)).toBe(false);
  });

  it("documents exactly the options that each module takes", async () => {
    const modules = ["waitcond.waitcond.handle", "waitcond.waitcond.wait"];
    const documents = JSON.parse((await ansible.program("ansible-doc", ["--json", ...modules])).stdout);
    const { results } = await ansible.play(modules.map((module) => ({ [module]: { name: "a", unknown: 1 } })));
    for (const [index, module] of modules.entries()) {
      const taken = /include: (.*)\./.exec(results[index].msg)[1].split(", ");
      expect(Object.keys(documents[module].doc.options).sort()).toEqual(taken.sort());
    }
  });
});
