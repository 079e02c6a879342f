import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { parse } from "yaml";
import { eventually } from "../support/processes.js";
import { describeWith, findProgram } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { bashCurl, boot, busybox, dashCurl, dashWget, needs, prepare, until, wrap } from "./machine.js";

const server = useServer();

for (const kind of [dashCurl, dashWget, busybox]) {
  describeWith(...needs(kind))(`signals sent by ${kind.name}`, () => {
    it("report success under the host name, and leave the output as it is", async () => {
      expect(await boot(server, kind, "echo out; echo err >&2")).toMatchObject({
        code: 0,
        stdout: "out\n",
        stderr: "err\n",
        state: "succeeded",
        rejections: 0,
        signal: { id: "web-1", reason: "The script is done", data: null, log: null, notes: [] },
      });
    });

    it("report death under set -e, with the stage and the error's text", async () => {
      const script = "set -e\nwaitcond-stage 'reading 100% & more'\nwaitcond-data half\ncat /no/such\necho unreached";
      const { signal, ...rest } = await boot(server, kind, script);
      expect(rest).toMatchObject({ code: 1, stdout: "", state: "failed" });
      expect(signal).toMatchObject({
        reason: 'The script exited with code 1 during "reading 100% & more"',
        data: "half",
      });
      expect(signal.log).toMatch(/no\/such.*No such file/);
    });

    it.each([
      ["text", `waitcond-data 'é "a" & b=+%41'`, 'é "a" & b=+%41'],
      ["its input", "seq 2 | waitcond-data", "1\n2\n"],
      ["JSON", `waitcond-data old; waitcond-data --json '{"a": ["é", 1]}'`, { a: ["é", 1] }],
    ])("hand back %s as data", async (_, script, data) => {
      expect(await boot(server, kind, script)).toMatchObject({ state: "succeeded", signal: { data } });
    });

    it("carry the tail of long, binary output", async () => {
      const { signal } = await boot(server, kind, "seq 100000; printf '\\0\\377 the end'; exit 3");
      expect(signal.log).toMatch(/\n100000\n.* the end$/);
      expect(signal.log.length).toBeGreaterThan(15_000);
    });

    it("hand back 400 KB of data whole, NUL bytes too", async () => {
      const lines = Array.from({ length: 70_000 }, (_, n) => `${n + 1}\n`).join("");
      const { signal } = await boot(server, kind, "{ seq 70000; printf '\\0é'; } | waitcond-data");
      expect(signal.data === `${lines}\0é`).toBe(true);
    });

    it.each([
      ["is not text", "printf '\\377\\376a' | waitcond-data", "400"],
      ["is broken JSON", "waitcond-data --json '{a: 1}'", "400 The body is not valid JSON"],
      ["is too large", "seq 200000 | waitcond-data", "413"],
    ])("turn into a failure that says why when the data %s", async (_, script, why) => {
      const reason = expect.stringContaining(`The server refused its success: ${why}`);
      expect(await boot(server, kind, script)).toMatchObject({ state: "failed", signal: { reason, data: null } });
    });

    it("report a failure even when its data is too large", async () => {
      const outcome = await boot(server, kind, "seq 70000 | waitcond-data; exit 3");
      expect(outcome).toMatchObject({ state: "failed", signal: { id: "web-1" } });
    });
  });
}

for (const kind of [dashCurl, bashCurl, busybox]) {
  describeWith(...needs(kind), "setsid")(`a script run by ${kind.name}`, () => {
    it.each([
      ["its own EXIT trap", "trap 'exit 4' EXIT; exit 0", 4],
      ["exec", "exec sh -c 'exit 5'", 5],
      ["closed output", "exec >&- 2>&-; exit 6", 6],
      ["SIGKILL", "kill -9 $$", 137],
      ["a syntax error", "#!/bin/sh\nif then", 2],
      ["a missing interpreter", "#!/no/such/program\ntrue", 127],
    ])("fails through %s, and keeps the exit code", async (_, script, code) => {
      const signal = { reason: `The script exited with code ${code}` };
      expect(await boot(server, kind, script)).toMatchObject({ code, state: "failed", signal });
    });

    it("arrives byte for byte, under its own #! line", async () => {
      const script = "#!/bin/cat\ncat <<'END'\nEND\nEé '' '\\'' $(exit) `exit` \\\n\t%s \\n \x01\x7f\r“a”\n";
      expect(await boot(server, kind, script)).toMatchObject({ stdout: script, state: "succeeded" });
    });

    it.each(["#!/bin/sh -e", "#!/bin/bash -e"])(
      "keeps its helpers under %s with a PATH of its own",
      async (shebang) => {
        const script = `${shebang}\nPATH=/nowhere\nwaitcond-stage "$0"\necho a | waitcond-data\nwaitcond-exit 3`;
        const { code, signal } = await boot(server, kind, script);
        expect({ code, signal }).toMatchObject({
          code: 0,
          signal: { reason: expect.stringMatching(/code 3 during ".*script"/), data: "a\n" },
        });
      },
    );

    it("may signal its whole process group as it ends", async () => {
      const { host, userdata, outcome } = await prepare(server, kind, `trap 'trap "" TERM; kill 0' EXIT; echo hi`);
      // The signal races with the script's end, so one run proves little.
      for (let run = 0; run < 10; run++) {
        const running = host.boot(userdata, { launcher: ["setsid", "-w"] });
        expect(await outcome(running)).toMatchObject({ code: 0, stdout: "hi\n", state: "succeeded" });
      }
    });

    it("is told when the wrapper is told to stop", async () => {
      const script = `trap 'echo stopped; exit 9' TERM; echo ready; ${until("never")}`;
      const { host, userdata, outcome } = await prepare(server, kind, script);
      const running = host.boot(userdata);
      await eventually(() => running.output.stdout);
      running.child.kill("SIGTERM");
      expect(await outcome(running)).toMatchObject({ code: 9, state: "failed", signal: { log: "ready\nstopped\n" } });
    });

    it("runs to its end when nobody reads the wrapper's output any more", async () => {
      const { host, userdata, outcome } = await prepare(server, kind, "seq 100000");
      host.stub("unread", '"$@" | true');
      expect((await outcome(host.boot(userdata, { launcher: [host.path("bin", "unread")] }))).state).toBe("succeeded");
    });

    it("may leave a daemon, which lives on and can still print", async () => {
      const { host, outcome } = await prepare(server, kind, `(${until("go")}; echo a && echo b >&2 && : >alive) &`);
      expect(await outcome()).toMatchObject({ stdout: "", stderr: "", state: "succeeded" });
      writeFileSync(host.path("go"), "");
      await eventually(() => statSync(host.path("alive")));
    });
  });
}

describeWith("dash", "busybox")("busybox known only as wget", () => {
  it("is used", async () => {
    const { host, outcome } = await prepare(server, { ...dashCurl, programs: [] }, "true");
    symlinkSync(findProgram("busybox"), host.path("bin", "wget"));
    expect((await outcome()).state).toBe("succeeded");
  });
});

describeWith("dash")("the sh wrapper", () => {
  it("reports its start and each stage while the script runs", async () => {
    const script = `${until("a")}; waitcond-stage installing nginx; ${until("b")}`;
    const { host, signals, outcome } = await prepare(server, dashCurl, script);
    const ended = outcome();
    await eventually(async () => (await signals())[0].reason === "started");
    writeFileSync(host.path("a"), "");
    await eventually(async () => (await signals())[0].reason === "installing nginx");
    writeFileSync(host.path("b"), "");
    expect((await ended).state).toBe("succeeded");
  });

  it("reports a failure that follows waitcond-done", async () => {
    expect((await boot(server, dashCurl, "waitcond-done; exit 1")).signal.status).toBe("FAILURE");
  });

  it("leaves SIGINT fatal to the script", async () => {
    expect(await boot(server, dashCurl, "kill -INT $$")).toMatchObject({ code: 130, state: "failed" });
  });

  it("keeps the log when the script writes to /dev/stderr", async () => {
    const { signal } = await boot(server, dashCurl, "echo one >&2; echo two >/dev/stderr; exit 1");
    expect(signal.log).toBe("one\ntwo\n");
  });

  it("signals as a given id, whatever it holds", async () => {
    const id = `a'"; $(exit) & é`;
    expect(await boot(server, dashCurl, "true", { id })).toMatchObject({ state: "succeeded", signal: { id } });
  });

  it.each(["waitcond-done", "waitcond-exit 3; exit 3", "waitcond-exit 3"])(
    "sends one result for `%s`",
    async (script) => {
      const { handle, outcome } = await prepare(server, dashCurl, script);
      await outcome();
      const { items } = await server.read(handle, "/events");
      expect(items.filter(({ type }) => type === "signal")).toHaveLength(1);
    },
  );

  it("reports each of two scripts that were wrapped for one handle", async () => {
    const { handle, host, outcome } = await prepare(server, dashCurl, "true");
    await outcome();
    await host.boot(await wrap(server, handle, "exit 3", {})).finished;
    expect((await server.read(handle)).reason).toContain("web-1 failed: The script exited with code 3");
  });

  it("puts the helpers where every PATH finds them, when its folder is the usual one", async () => {
    const { host, userdata, outcome } = await prepare(server, dashCurl, `"$WAITCOND_ROOT/usr/bin/waitcond-data" found`);
    mkdirSync(host.path("root/usr/bin"), { recursive: true });
    const { signal } = await outcome(host.boot(userdata, { env: { WAITCOND_STATE_DIR: "" } }));
    expect(signal.data).toBe("found");
  });

  it("keeps its folder private, and the script's umask and folder as they were", async () => {
    const { host, outcome } = await prepare(server, dashCurl, "umask; pwd");
    const { stdout } = await host.exec("dash", ["-c", "umask; pwd"]).finished;
    expect((await outcome()).stdout).toBe(stdout);
    expect(statSync(host.agentFolder()).mode & 0o777).toBe(0o700);
  });

  it("reports from a temporary folder when it cannot make its own", async () => {
    const { host, userdata, outcome } = await prepare(server, dashCurl, "true");
    writeFileSync(host.path("state of it"), "");
    expect((await outcome(host.boot(userdata, { env: { TMPDIR: host.path() } }))).state).toBe("succeeded");
  });

  it("passes on all the output when the console is slow", async () => {
    const { host, userdata, outcome } = await prepare(server, dashCurl, "seq 20000; exit 1");
    host.stub("slowly", '"$@" | while read -r n; do echo "$n"; case $n in *00) sleep 0.03;; esac; done');
    const { stdout, signal } = await outcome(host.boot(userdata, { launcher: [host.path("bin", "slowly")] }));
    expect(stdout.split("\n")).toHaveLength(20_001);
    expect(signal.log).toMatch(/\n20000\n$/);
  });

  it("runs the script without a client, and says what is missing", async () => {
    const { host, outcome } = await prepare(server, dashCurl, "echo ran >ran");
    rmSync(host.path("bin", "curl"));
    expect((await outcome()).stderr).toContain("waitcond: no client: install curl or GNU wget");
    expect(readFileSync(host.path("ran"), "utf8")).toBe("ran\n");
  });

  it("runs as the runcmd entry of a cloud-config", async () => {
    const { host, userdata, outcome } = await prepare(server, dashCurl, "echo é; exit 3", { format: "cloud-config" });
    const running = host.boot(parse(userdata).runcmd.join("\n"));
    expect(await outcome(running)).toMatchObject({ code: 3, state: "failed", signal: { log: "é\n" } });
  });
});
