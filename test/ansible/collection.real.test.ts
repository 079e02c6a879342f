import { createServer } from "node:http";
import { jest } from "@jest/globals";
import { settingRows } from "../../src/handles/settings/table.js";
import { listen } from "../support/listen.js";
import { freePort } from "../support/processes.js";
import { useServer } from "../support/server.js";
import { describeOn, handle, inCheckMode, wait } from "./support.js";

jest.setTimeout(180_000);

const server = useServer();
const exists = async (name: string) => (await server.api("GET", `/v1/handles/${name}`)).status === 200;
const held = (name: string, settings = {}) => server.create({ name, start: "manual", keep: "forever", ...settings });

describeOn(["debian"], "handle and wait", server, (ansible) => {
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
    const { results } = await ansible.modules([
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
    const spans = { timeout: "90", idle_timeout: "PT1.5M", lost_after: "1h 30m", keep: "7d" };
    const settings = {
      name: "tuned",
      expect: [" a ", 2],
      labels: { shard: 7 },
      strict: "yes",
      start: "now",
      reads: ["db"],
      ...spans,
    };
    const { results, printed } = await ansible.play(
      [handle(settings, inCheckMode), handle(settings), handle(settings, inCheckMode), handle(settings)],
      { args: ["--diff"] },
    );
    expect(results.map(({ changed }) => changed)).toEqual([true, true, false, false]);
    expect(results[0].handle.timeout).toBe(1800);
    expect(results[3]).toMatchObject({ token, handle: { expect: ["a", "2"], count: 2, labels: { shard: "7" } } });
    expect(results[3].handle).toMatchObject({
      idle_timeout: 90,
      lost_after: 5400,
      keep: 604_800,
      start: "now",
      reads: ["db"],
    });
    expect(printed).toMatch(/^\+ +"timeout": 90/m);
    expect(printed).not.toContain(token);
  });

  it("forgets a replaced machine once", async () => {
    await server.signal(await held("renewed", { expect: ["web/1"] }), { id: "web/1" });
    const options = { name: "renewed", expect: ["web/1"], forget: ["WEB/1"] };
    const { results } = await ansible.modules([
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
    const { results } = await ansible.modules([handle(absent, inCheckMode), handle(absent), handle(absent)]);
    expect(results.map(({ changed }) => changed)).toEqual([true, true, false]);
    expect(await exists("doomed")).toBe(false);
  });

  it("reports a change when it starts the clock, which check mode only foretells", async () => {
    const { name } = await held("checked");
    await server.signal(await server.read({ name }));
    const { results } = await ansible.modules([inCheckMode, {}, {}].map((mode) => wait({ name, reuse: true }, mode)));
    expect(results).toMatchObject([
      { changed: true, handle: { started_at: null } },
      { changed: true, handle: { state: "succeeded" } },
      { changed: false },
    ]);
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
      [handle({ name, keep: "soon" }), /keep must be seconds, or such as/],
      [handle({ name, forget: [".."] }), /cannot be "\.\."/],
      [handle({ name, api_key: "not-the-key-at-all" }), /key/],
      [handle({ name, api_key: "two\nlines" }), /line break/],
      [handle({ name, url: "localhost" }), /http:\/\//],
      [handle({ name, url: `http://127.0.0.1:${await freePort()}`, retry_seconds: 0 }), /Connection refused/],
      [wait({ name, url: otherUrl }), /not waitcond's/],
      [wait({ name, url: `${otherUrl}/moved` }), /HTTP 302/],
      [wait({ name }), /no handle named mistaken/],
    ];
    const { results } = await ansible.modules(mistakes.map(([task]) => task));
    expect(results).toMatchObject(mistakes.map(([, cause]) => ({ failed: true, msg: expect.stringMatching(cause) })));
    expect(await exists(name)).toBe(false);
  });

  it("documents exactly the options that each module takes, which for handle include every setting", async () => {
    const modules = ["waitcond.waitcond.handle", "waitcond.waitcond.userdata", "waitcond.waitcond.wait"];
    const documents = JSON.parse((await ansible.program("ansible-doc", ["--json", ...modules])).stdout);
    const { results } = await ansible.modules(modules.map((module) => ({ [module]: { name: "a", unknown: 1 } })));
    for (const [index, module] of modules.entries()) {
      const taken = /include: (.*)\./.exec(results[index].msg)[1].split(", ");
      expect(Object.keys(documents[module].doc.options).sort()).toEqual(taken.sort());
    }
    const { options } = documents[modules[0]].doc;
    const settings = settingRows.map(([name]) => name).sort();
    expect(options.unset.choices.sort()).toEqual(settings);
    expect(Object.keys(options)).toEqual(expect.arrayContaining(settings));
  });
});

describeOn(["newest"], "a bad end", server, (ansible) => {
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

  it("gives the last output of the machine at fault, which cannot drive the terminal, and the dashboard's link", async () => {
    const stuck = await server.create({ expect: ["a"] });
    await server.beat(stuck, "id=a&offset=0", "\u001b[31mno {{ 6 * 7 }} disk\u001b[0m\r\n\u001b]0;title\u0007\n");
    const playing = ansible.play([wait({ name: stuck.name })]);
    await server.untilWaiting(playing);
    server.clock.advance(stuck.timeout);
    await server.read(stuck);
    const { results, printed } = await playing;
    const url = `${server.url}/#/handles/${stuck.name}?project=default`;
    const at_fault = [{ id: "a", log: expect.stringContaining("no {{ 6 * 7 }} disk") }];
    expect(results).toMatchObject([{ code: "timed_out", url, at_fault }]);
    expect(results[0].msg.split("\n").slice(1)).toEqual([
      "The last output of a:",
      "  no {{ 6 * 7 }} disk",
      "  \\u001b]0;title\\u0007",
      `See ${url}`,
    ]);
    expect(printed).not.toContain("\u001b");
  });
});
