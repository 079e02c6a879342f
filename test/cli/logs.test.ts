import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { listen } from "../support/listen.js";
import { eventually } from "../support/processes.js";
import { useServer } from "../support/server.js";
import { machineOf } from "./beat.js";
import { runHere } from "./in-process.js";

const server = useServer();
const waitcond = (...args: string[]) => runHere(args, server.env);

async function createWith(ids: string[], settings = {}) {
  const handle = await server.create({ count: ids.length, ...settings });
  return { handle, name: handle.name, machines: ids.map((id) => machineOf(server, handle, id)) };
}

async function makeReadKey(name: string) {
  const { key } = await server.ok("POST", "/v1/keys", { name, role: "read" });
  return `--api-key=${key}`;
}

describe("waitcond logs", () => {
  it("prefixes each line with its machine, and gives one machine's bare", async () => {
    const { name, machines } = await createWith(["a", "b\u202e"]);
    await machines[0].beat("one \u001b[3");
    await machines[1].beat("uno\n");
    await machines[0].beat("1mtwo\nContinue? ");
    expect(await waitcond("logs", name)).toEqual({
      code: 0,
      stdout: "b\\u202e | uno\na       | one two\na       | Continue?\n",
      stderr: "",
    });
    expect((await waitcond("logs", name, "--id", "a")).stdout).toBe("one two\nContinue?\n");
  });

  it("notes a gap, and gives programs the text exactly", async () => {
    const { name, machines } = await createWith(["a"]);
    await machines[0].beat("50%\r100%\n", 5000);
    await machines[0].beat("end");
    for (const only of [[], ["--id", "a"]]) {
      expect((await waitcond("logs", name, ...only)).stdout).toBe("[5,000 bytes were dropped]\n100%\nend\n");
      expect((await waitcond("logs", name, ...only, "--field", "text")).stdout).toBe("50%\r100%\nend");
      const [line] = (await waitcond("logs", name, ...only, "--json")).stdout.split("\n");
      expect(JSON.parse(line)).toEqual({
        id: "a",
        text: expect.stringMatching(/^50%\r/),
        dropped: 5000,
        generation: 1,
      });
    }
  });

  it("says why there is nothing to show", async () => {
    const { name, machines } = await createWith(["plain", "quiet"]);
    const explains = async (words: string, ...args: string[]) =>
      expect(await waitcond("logs", name, ...args)).toEqual({
        code: 0,
        stdout: "",
        stderr: expect.stringContaining(words),
      });
    await explains("has not heard from any machine");
    await machines[0].succeed();
    await explains("Only signals have come");
    await explains("has not heard from quiet", "--id", "quiet");
    await machines[1].beat();
    await explains("live output is off", "--id", "quiet");
    await machines[1].succeed();
    await explains("--logs keep");
  });

  it("exits 2 for a read key, a wrong name, or an id that is not expected", async () => {
    const { name } = await server.create({ expect: ["a"] });
    const refusal = (words: string) => ({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
    expect(await waitcond("logs", name, await makeReadKey("logs"))).toEqual(refusal("A read key gets no output"));
    expect(await waitcond("logs", "absent")).toEqual(refusal("absent"));
    expect(await waitcond("logs", name, "--id", "typo")).toEqual(refusal("typo"));
  });
});

describe("waitcond logs --follow", () => {
  function follow(...args: string[]) {
    const started = server.startCli(["logs", "--follow", ...args]);
    const says = (text: string) => eventually(() => (started.output.stdout + started.output.stderr).includes(text));
    return { ...started, says };
  }

  it("prints each line once through a restart and a reset, shows a prompt, and ends with the wait", async () => {
    const { handle, name, machines } = await createWith(["a"]);
    const followers = [follow(name), follow(name, "--id", "a")];
    const allSay = (text: string) => Promise.all(followers.map(({ says }) => says(text)));
    await allSay("Waiting for output.");
    await machines[0].beat("first\nContinue?");
    await allSay("first");
    await server.stop();
    await allSay("unavailable");
    await server.launch();
    await allSay("Continue? …");
    await machines[0].beat(" yes\n");
    await allSay("yes");
    const again = machineOf(server, await server.ok("POST", `/v1/handles/${handle.name}/reset`), "a");
    await again.beat("a second boot, which prints more than the first\n");
    await again.succeed();
    for (const { finished } of followers)
      expect(await finished).toEqual({
        code: 0,
        stdout: "first\nContinue? …\nContinue? yes\na second boot, which prints more than the first\n",
        stderr: expect.stringMatching(/is back[^]*reset to generation 2/),
      });
  });

  it("ends at a timeout, unless --forever is given, which ends with the handle or its reader", async () => {
    const { name, machines } = await createWith(["a"], { timeout: 60 });
    await machines[0].beat("slow\n");
    server.clock.advance(60);
    const ended = await waitcond("logs", name, "--follow");
    expect(ended).toEqual({ code: 0, stdout: "slow\n", stderr: expect.stringContaining("--forever") });
    const [kept, cut] = [follow(name, "--forever"), follow(name, "--forever")];
    await Promise.all([kept.says("slow"), cut.says("slow")]);
    cut.child.stdout.destroy();
    await machines[0].beat("late\n");
    expect(await cut.finished).toMatchObject({ code: 141, stderr: "" });
    await kept.says("late");
    await server.ok("DELETE", `/v1/handles/${name}`);
    expect(await kept.finished).toEqual({ code: 0, stdout: "slow\nlate\n", stderr: `${name} was deleted.\n` });
  });
});

describe("a wait that ends badly", () => {
  it("prints the last lines of the machines at fault, and equal ones once", async () => {
    const { name, machines } = await createWith(["a", "b", "c", "fine"], { max_failures: 2 });
    await machines[3].beat("all is well\n");
    await machines[3].succeed();
    await machines[0].beat("E: no such package\n");
    await machines[0].fail({ log: "E: no such package\n" });
    await machines[1].fail({ log: "E: no such package" });
    await machines[2].beat(Array.from({ length: 30 }, (_, number) => `line ${number}\n`).join(""));
    await machines[2].fail();
    const { code, stdout } = await waitcond("wait", name);
    expect(code).toBe(1);
    expect(stdout.match(/E: no such package|all is well/g)).toEqual(["E: no such package"]);
    expect(stdout).toContain("Last output of a (failed), b (failed)\n  E: no such package\n");
    expect(stdout).toContain("Last output of c (failed)\n  line 10\n");
    expect(stdout).toContain(`  line 29\nFor the rest: waitcond logs ${name} --id c\n`);
    expect((await waitcond("wait", name, "--id", "c")).stdout.match(/Last output.*/g)).toEqual([
      "Last output of c (failed)",
    ]);
    const unread = await waitcond("wait", name, await makeReadKey("wait"));
    expect(unread).toEqual({ code: 1, stdout: expect.not.stringContaining("Last output"), stderr: "" });
  });

  it("shows the prompt at which a machine hangs, on standard error with --json", async () => {
    const { name, machines } = await createWith(["a"], { timeout: 30 });
    await machines[0].beat("Continue? ");
    server.clock.advance(30);
    const { code, stdout, stderr } = await waitcond("wait", name, "--json");
    expect([code, JSON.parse(stdout).state]).toEqual([124, "timed_out"]);
    expect(stderr).toContain("Last output of a (still booting)\n  Continue?\n");
  });

  it("keeps its exit code and the last output when the failures' data cannot be read", async () => {
    const { name, machines } = await createWith(["a"]);
    await machines[0].fail({ log: "oops", data: "unseen" });
    const relay = createServer(async (request, response) => {
      const { method, url } = request;
      if (url.includes("/signals")) return void response.destroy();
      const answer = await server
        .api(method, url, method === "POST" ? await readText(request) : undefined)
        .catch(() => undefined);
      response.writeHead(answer?.status ?? 502, { "content-type": "application/json" }).end(answer?.text);
    });
    const ended = await waitcond("wait", name, "--url", (await listen(relay)).url);
    expect(ended).toEqual({
      code: 1,
      stdout: expect.stringMatching(/ failed: .*\n\nLast output of a .*\n +oops\n$/),
      stderr: "",
    });
  });
});
