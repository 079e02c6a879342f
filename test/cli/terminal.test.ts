// The commands on a real terminal, which util-linux's `script` provides.
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { listen } from "../support/listen.js";
import { eventually, start } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin, useServer } from "../support/server.js";

const ESC = "\u001b";
const COLOUR = new RegExp(`${ESC}\\[\\d+m`, "g");
const OWN_CODES = new RegExp(`${ESC}\\[(\\d+m|\\?7[lh])`, "g");
const REDRAW = new RegExp(`\\r${ESC}\\[(\\d+)A${ESC}\\[J`);

/** What is left on the screen after the redrawing. */
function screenOf(output: string) {
  const [first, ...rest] = output.replace(OWN_CODES, "").replaceAll("\r\n", "\n").split(REDRAW);
  let screen = first;
  for (let at = 0; at < rest.length; at += 2) {
    const kept = screen.split("\n").slice(0, -1 - Number(rest[at]));
    screen = [...kept, rest[at + 1]].join("\n");
  }
  return screen;
}

describeWith("script")("on a terminal", () => {
  const server = useServer();

  function onTerminal(args: string, env = {}) {
    const command = `stty cols 80 rows 24; exec "$NODE" "$BIN" ${args}`;
    const settings = { ...server.env, NODE: process.execPath, BIN: bin, SHELL: "/bin/sh", TERM: "xterm", NO_COLOR: "" };
    const started = start("script", ["-qec", command, "/dev/null"], { env: { ...settings, ...env } });
    const screen = () => screenOf(started.output.stdout);
    return { ...started, screen, shows: (text: string) => eventually(() => screen().includes(text)) };
  }

  it("wait draws a bar that moves, and leaves none behind", async () => {
    const handle = await server.create({ count: 2 });
    const { shows, screen, finished } = onTerminal(`wait ${handle.name}`);
    await shows(`${"░".repeat(20)}  0/2`);
    await shows("pending");
    await server.signal(handle);
    await shows(`${"█".repeat(10)}${"░".repeat(10)}  1/2`);
    await server.signal(handle);
    expect((await finished).code).toBe(0);
    expect(screen()).toMatch(
      /^.*pending.*\n.*SUCCESS from id 1.*\n.*SUCCESS from id 2.*\n.*succeeded: 2 of 2 received\n$/,
    );
  });

  it("wait's bar counts a signal that comes between its first look and its reading of the timeline", async () => {
    const handle = await server.create({ count: 2 });
    let signalled;
    const relay = createServer(async (request, response) => {
      const { method, url } = request;
      if (url.includes("/events")) await (signalled ??= server.signal(handle));
      const answer = await server
        .api(method, url, method === "POST" ? await readText(request) : undefined)
        .catch(() => undefined);
      response.writeHead(answer?.status ?? 502, { "content-type": "application/json" }).end(answer?.text);
    });
    const { shows, finished } = onTerminal(`wait ${handle.name}`, { WAITCOND_URL: (await listen(relay)).url });
    await shows(`${"█".repeat(10)}${"░".repeat(10)}  1/2`);
    await server.signal(handle);
    expect((await finished).code).toBe(0);
  });

  it("list --watch redraws in place", async () => {
    const handle = await server.create({ name: "watched" });
    const { shows, screen, child } = onTerminal("list --watch --prefix watched");
    await shows("pending");
    await server.signal(handle);
    await shows("succeeded");
    child.kill();
    expect(screen()).not.toContain("pending");
  });

  it("uses colour unless NO_COLOR is set or the terminal is dumb", async () => {
    const { name } = await server.create();
    expect((await onTerminal(`show ${name}`).finished).stdout).toMatch(COLOUR);
    expect((await onTerminal(`show ${name}`, { NO_COLOR: "1" }).finished).stdout).not.toContain(ESC);
    expect((await onTerminal(`wait ${name} -t 0`, { TERM: "dumb" }).finished).stdout).not.toContain(ESC);
  });

  it("fits tables and explanations to its width", async () => {
    // The time left is a column, and in days and hours it is too short to push the code out of the line.
    const handle = await server.create({ name: "wide", timeout: "7d" });
    await server.signal(handle, "{status:SUCCESS}");
    for (const args of ["list --prefix wide", "rejections wide"]) {
      const { finished, screen } = onTerminal(args);
      await finished;
      expect(screen()).toContain("invalid_json");
      expect(screen()).not.toMatch(/.{81}/);
    }
  });

  it("cuts a long stage, and not the times beside it", async () => {
    const handle = await server.create({ count: 2 });
    for (const id of ["i-0123456789abcdef0", "i-0123456789abcdef1"])
      await server.signal(handle, { id, status: "PROGRESS", reason: "installing ".repeat(20) });
    const { finished, screen } = onTerminal(`machines ${handle.name}`);
    await finished;
    const tables = screen().slice(screen().indexOf("2 machines"));
    expect(tables).toMatch(/booting +installing.*… .*s ago\n[^]*installing.*… .*\(i-\w+\)\n/);
    expect(tables).not.toMatch(/.{81}/);
  });

  describe("senders' control codes", () => {
    const text = `a${ESC}]0;title\u0007${ESC}[2J\u009b2J\u202e\u007f\bz`;
    beforeAll(async () => {
      const handle = await server.create({ name: "codes", labels: { note: "\u202e" } });
      await server.signal(handle, text);
      await server.signal(handle, { status: "FAILURE", id: "a", reason: text, log: text, data: text });
    });

    it.each([
      "wait codes",
      "show codes",
      "rejections codes",
      "events codes",
      "logs codes",
      "logs codes --json",
      "machines codes",
      "signals codes a",
      "signals codes --json",
      "signals codes --field log",
      "data codes a",
    ])("do not reach it from %s", async (args) => {
      const { finished, screen } = onTerminal(args);
      await finished;
      // JSON holds the sequences as escapes. Elsewhere they are dropped.
      expect(screen()).toMatch(/a(\\u001b\]0;title\S+)?\\u009b2J\\u202e/);
      expect(screen().replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    });
  });
});
