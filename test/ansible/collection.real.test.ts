import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { projectText, replacing } from "../support/files.js";
import { listen } from "../support/listen.js";
import { freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { ansibleFor, handle, inCheckMode, wait } from "./support.js";

jest.setTimeout(180_000);

const example = projectText("integrations/ansible/example/site.yml");

it("the manual shows the example as it is", () => {
  expect(projectText("docs/ansible.md")).toContain(example);
});

describeWith("ansible-playbook")("the Ansible collection", () => {
  const server = useServer();
  let ansible: Awaited<ReturnType<typeof ansibleFor>>;
  const exists = async (name: string) => (await server.api("GET", `/v1/handles/${name}`)).status === 200;
  const held = (name: string, settings = {}) => server.create({ name, start: "manual", keep: "forever", ...settings });

  async function site(text: string, ...args: string[]) {
    writeFileSync(join(ansible.cwd, "site.yml"), text);
    const { stdout, stderr } = await ansible.program("ansible-playbook", ["site.yml", ...args]);
    return stdout + stderr;
  }

  /** Lets the time of a handle run out, once a play waits on it. */
  async function timeOut(awaited: { name: string; timeout: number }) {
    await server.untilParked(1);
    server.clock.advance(awaited.timeout);
    await server.read(awaited);
  }

  beforeAll(async () => {
    ansible = await ansibleFor(server);
  });

  it("checks the example, runs it without printing the token, changes nothing the second time, and awaits a rebuilt server", async () => {
    expect(await site(example, "--check")).toMatch(/ok=5 +changed=3 .*failed=0/);
    expect(await exists("web")).toBe(false);
    const printed = await site(example, "-vvvvvv");
    expect(printed).toMatch(/"port": 8080[^]*ok=5 +changed=3 .*failed=0/);
    const web = await server.read({ name: "web" });
    expect(web).toMatchObject({ state: "succeeded", start: "manual", keep: "forever" });
    expect(printed).not.toContain(web.token);
    expect(await site(example)).toMatch(/"port": 8080[^]*ok=5 +changed=0 .*failed=0/);

    rmSync(join(ansible.cwd, "web2.booted"));
    const silent = site(replacing(example, { "{{ web.curl_cli }}": "true" }));
    await timeOut(web);
    expect(await silent).toMatch(/web timed out: 1 of 2 received; missing web2/);
  });

  it("runs the example of release 0.1.0", async () => {
    const old = replacing(projectText("test/ansible/site-0.1.0.yml"), {
      "name: web\n": "name: old\n",
      ".booted": ".old",
    });
    expect(await site(old)).toMatch(/"port": 8080[^]*ok=4 +changed=3 .*failed=0/);
  });

  it("leaves the settings that a task does not give, in check mode and in the diff too", async () => {
    const settings = {
      count: 2,
      expect: ["a", "b", "c"],
      timeout: 77,
      idle_timeout: 50,
      strict: true,
      labels: { a: "1" },
    };
    const made = await server.create(settings);
    for (const id of ["a", "b"]) await server.signal(made, { id, status: id === "a" ? "SUCCESS" : "PROGRESS" });
    const { name } = made;
    const { results, printed } = await ansible.play(
      [handle({ name }, inCheckMode), handle({ name, forget: ["b"] }), handle({ name, unset: ["idle_timeout"] })],
      { args: ["--diff"] },
    );
    const kept = { ...settings, state: "pending", start: "now", keep: made.keep };
    expect(results).toMatchObject([
      { changed: false },
      { changed: true, handle: kept },
      { changed: true, handle: { ...kept, idle_timeout: null } },
    ]);
    expect(printed.match(/^[+-] .*/gm)).toEqual(['-    "idle_timeout": 50,', '+    "idle_timeout": null,']);
  });

  it("goes on needing every machine when the list grows or goes, and is not met by a machine that it forgets", async () => {
    const all = await held("all", { expect: ["a", "b"], count: 2 });
    const lowered = await server.create({ count: 2 });
    await server.signal(lowered, { id: "a", status: "SUCCESS" });
    const { results } = await ansible.play([
      handle({ name: all.name, expect: ["a", "b", "c"] }),
      handle({ name: all.name, unset: ["expect"] }),
      handle({ name: lowered.name, count: 1, forget: ["a"] }),
    ]);
    const needsThree = { handle: { count: 3 }, diff: { after: { count: 3 } } };
    expect(results.slice(0, 2)).toMatchObject([needsThree, needsThree]);
    expect((await server.read(lowered, "/events")).items.map(({ type }) => type)).not.toContain("settled");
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

  it("fails with a failure's reason and data, in which a template stays text and a number keeps its digits", async () => {
    const failure = '{"id":"a","status":"FAILURE","reason":"disk {{ 6 * 7 }} full","data":1234567890123456789}';
    await server.signal(await held("broken"), failure);
    const rebuilt = await server.create();
    for (const body of [{ id: "a", status: "SUCCESS" }, failure]) await server.signal(rebuilt, body);
    const { results, printed } = await ansible.play([wait({ name: "broken" }), wait({ name: rebuilt.name })]);
    const failed = { failed: true, code: "failed", failures: [{ id: "a", reason: "disk {{ 6 * 7 }} full" }] };
    expect(results).toMatchObject([failed, failed]);
    expect(results[0].msg).toContain("broken failed: a failed: disk {{ 6 * 7 }} full");
    expect(results[1].msg).toContain("failed: A failure came after the handle had succeeded");
    expect(printed).toContain('"data": 1234567890123456789');
  });

  it("reports a change when it starts the clock, which check mode only foretells", async () => {
    const { name } = await held("checked");
    await server.signal(await server.read({ name }));
    const { results } = await ansible.play([wait({ name }, inCheckMode), wait({ name }), wait({ name })]);
    expect(results).toMatchObject([
      { changed: true, handle: { started_at: null } },
      { changed: true, handle: { state: "succeeded" } },
      { changed: false },
    ]);
  });

  it("never prints the token, from a loop, an asynchronous task, ssh or a failure's data, and does print an error", async () => {
    const hushed = await held("hushed");
    const { name, token } = hushed;
    await server.signal(hushed, { status: "FAILURE", data: { error: `Cannot post to ${hushed.signal_url}` } });
    // It stands in for ssh, and runs the remote command here.
    const ssh = join(ansible.cwd, "ssh");
    writeFileSync(ssh, '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n', { mode: 0o755 });
    const overSsh = { vars: { ansible_connection: "ssh", ansible_ssh_executable: ssh, ansible_host: "127.0.0.1" } };
    const { results, printed } = await ansible.play(
      [
        handle({ name }, { loop: [1] }),
        handle({ name }, { async: 60, poll: 1, vars: { ansible_async_dir: ansible.cwd } }),
        handle({ name }, overSsh),
        handle({ name, timeout: 0 }),
        wait({ name }),
      ],
      { args: ["-vvvvvv"] },
    );
    expect(results).toMatchObject([{ results: [{ token }] }, { token }, { token }, { failed: true }, { failed: true }]);
    expect(printed).toContain(`Cannot post to ${hushed.endpoint}/`);
    expect(printed).toContain("SSH: EXEC");
    expect(printed).not.toContain(token);
    expect(printed).toContain("timeout must be 1 second to 7 days");
  });

  it("never prints the key, whether it comes from an option, a file or the environment", async () => {
    const api_key_file = join(ansible.cwd, "key");
    writeFileSync(api_key_file, `\uFEFF${server.adminKey}\r\n`);
    const name = "secret";
    await server.signal(await held(name));
    const given = await ansible.play(
      [wait({ name, api_key: server.adminKey }), wait({ name, api_key_file, url: ` ${server.url}/ ` })],
      { args: ["-vvvv"], env: { WAITCOND_API_KEY: undefined } },
    );
    const inherited = await ansible.play([wait({ name })], { args: ["-vvvv"] });
    expect([...given.results, ...inherited.results].map(({ handle }) => handle.name)).toEqual([name, name, name]);
    expect(given.printed).toContain("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER");
    expect(given.printed + inherited.printed).not.toContain(server.adminKey);
  });

  it("names the cause of each mistake", async () => {
    const other = createServer((request, response) => {
      response.writeHead(request.url.startsWith("/moved") ? 302 : 200, { location: "/" }).end("Please log in");
    });
    const otherUrl = (await listen(other)).url;
    const name = "mistaken";
    const mistakes: [object, RegExp][] = [
      [handle({ name, count: 3, expect: ["a"] }), /count is 3, but expect lists only 1/],
      [handle({ name, count: 3, unset: ["count"] }), /count is given, and also in unset/],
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
