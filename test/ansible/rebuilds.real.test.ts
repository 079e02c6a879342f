// Whole playbooks, run again and again: an earlier run's success must not pass for a machine that was rebuilt.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { projectText, replacing } from "../support/files.js";
import { useServer } from "../support/server.js";
import { describeOn, handle, inCheckMode, userdata, wait } from "./support.js";

jest.setTimeout(300_000);

const server = useServer();
const example = projectText("integrations/ansible/example/site.yml");

it("the manual shows the example as it is", () => {
  expect(projectText("docs/ansible.md")).toContain(example);
});

/** Lets the time of a handle run out. */
async function timeOut(name: string) {
  server.clock.advance((await server.read({ name })).timeout);
  await server.read({ name });
}

async function succeeded(ids: string[]) {
  const made = await server.create({ expect: ids });
  for (const id of ids) await server.signal(made, { id, status: "SUCCESS" });
  return made.name;
}

describeOn(["newest"], "the example", server, (ansible) => {
  // The wrapper runs here, and must not take this computer's systemd for the machine's.
  const site = (text: string, ...args: string[]) =>
    ansible.playbook(text, { args, env: { WAITCOND_ROOT: ansible.cwd } });

  it("changes nothing in check mode or the second time, and waits for a rebuilt server that is silent", async () => {
    expect(await site(example, "--check")).toMatch(/ok=6 +changed=4 .*failed=0/);
    expect((await server.api("GET", "/v1/handles/web")).status).toBe(404);
    const printed = await site(example, "-vvvvvv");
    expect(printed).toMatch(/"port": 8080[^]*ok=6 +changed=4 .*failed=0/);
    expect(printed).not.toContain("eyJhbGci");
    expect(await site(example)).toMatch(/"port": 8080[^]*ok=6 +changed=0 .*failed=0/);

    const old = await server.read({ name: "web" }, "/token?id=web2");
    rmSync(join(ansible.cwd, "web2"), { recursive: true });
    const silent = site(replacing(example, { "sh user-data": "true" }));
    await server.untilWaiting(silent);
    expect((await server.signal(old)).body.code).toBe("token_revoked");
    await timeOut("web");
    expect(await silent).toMatch(/web timed out: 1 of 2 received; missing web2/);
  });

  it("fails with the line that says why a wrapped script failed, and the dashboard's link", async () => {
    const broken = replacing(example, {
      "name: web\n": "name: broken\n",
      "[web1, web2]": "[db1]",
      'waitcond-stage "configuring"': "cat /no/such/file",
    });
    const printed = await site(broken);
    expect(printed).toMatch(/broken failed: db1 failed: The script exited with code 1/);
    expect(printed).toMatch(/The last output of db1:.*cat: \/no\/such\/file: No such file or directory/);
    expect(printed).toContain(`See ${server.url}/#/handles/broken?project=default`);
  });
});

describeOn(["debian"], "the example of release 0.1.0", server, (ansible) => {
  const old = replacing(projectText("test/ansible/site-0.1.0.yml"), { "name: web\n": "name: old\n" });

  it("builds its servers, is asked about their successes in the next run, and works with each answer", async () => {
    expect(await ansible.playbook(old)).toMatch(/"port": 8080[^]*ok=4 +changed=3 .*failed=0/);

    rmSync(join(ansible.cwd, "web2.booted"));
    const silent = await ansible.playbook(replacing(old, { "{{ web.curl_cli }}": "true" }));
    expect(silent).toMatch(/old has a success from before this run for web1, web2\.[^]*failed=1/);
    for (const answer of ["`new: true`", "`forget: []`", "`reuse: true`"]) expect(silent).toContain(answer);

    const upgraded = replacing(old, { "timeout: 600\n": "timeout: 600\n        forget: []\n" });
    expect(await ansible.playbook(upgraded)).toMatch(/"port": 8080[^]*ok=4 +changed=0 .*failed=0/);
  });
});

describeOn(["debian"], "wait", server, (ansible) => {
  const asks = (...earlier: string[]) => ({ failed: true, changed: false, code: "earlier_success", earlier });
  const passes = { failed: false, handle: { state: "succeeded" } };

  it("asks about each earlier success until the play has accounted for it, which check mode does not do", async () => {
    const name = await succeeded(["a", "b"]);
    const { results } = await ansible.play([
      userdata({ name, id: "A", new: false }),
      userdata({ name, id: "b" }),
      userdata({ name, id: "b", new: true }, inCheckMode),
      wait({ name }),
      wait({ name }, inCheckMode),
      wait({ name, reuse: true }),
    ]);
    expect(results.slice(3)).toMatchObject([asks("b"), passes, passes]);
  });

  it("asks before it starts the clock, takes a success of this run, and needs no answer when it must fail", async () => {
    const held = await server.create({ start: "manual", count: 2 });
    await server.signal(held, { id: "a", status: "SUCCESS" });
    const fresh = await server.create({ start: "manual" });
    const failed = await server.create({ count: 2 });
    for (const [id, status] of Object.entries({ a: "SUCCESS", b: "FAILURE" }))
      await server.signal(failed, { id, status });
    const { results } = await ansible.play([
      wait({ name: held.name }),
      { command: fresh.curl_cli },
      wait({ name: fresh.name }),
      wait({ name: failed.name }),
    ]);
    expect(results).toMatchObject([asks("a"), {}, passes, { code: "failed" }]);
    expect((await server.read(held)).started_at).toBeNull();
  });

  it("hears what other hosts and plays of its run have said, and nothing of another run, though facts are cached", async () => {
    const name = await succeeded(["a", "b"]);
    writeFileSync(join(ansible.cwd, "hosts"), "a\nb\n");
    const env = { ANSIBLE_CACHE_PLUGIN: "jsonfile", ANSIBLE_CACHE_PLUGIN_CONNECTION: join(ansible.cwd, "facts") };
    const run = (...plays: object[]) =>
      ansible.playbook(JSON.stringify(plays.map((play) => ({ gather_facts: false, ...play }))), {
        args: ["-i", "hosts"],
        env,
      });
    const own = userdata({ name, id: "{{ inventory_hostname }}", new: false }, { delegate_to: "localhost" });
    const waiting = { hosts: "localhost", tasks: [handle({ name }), wait({ name })] };
    expect(await run({ hosts: "all", tasks: [own] }, waiting)).toMatch(/localhost +: ok=2 +changed=0 .*failed=0/);
    expect(await run(waiting)).toContain("has a success from before this run for a, b.");
  });
});
