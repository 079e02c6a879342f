// What a script's reason and log say, and what they and the process list must not.
import { readFileSync } from "node:fs";
import { run } from "../support/processes.js";
import { describeWith, findProgram } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { bashCurl, boot, busybox, dashCurl, dashWget, needs, prepare } from "./machine.js";

const server = useServer();

describeWith("bash", "curl")("errors that a bash script passes over", () => {
  it.each([
    ["true\nif false; then :; fi\nfalse || true\n! true\nif a=$(false); then :; fi", ""],
    ["false\nno-such-installer\ntrue", ", but 2 commands failed on the way, on lines 2, 3"],
    ["for n in 1 2 3; do\n  false\ndone\ntrue", ", but 3 commands failed on the way, on line 3"],
    ["f() {\n  false\n}\nf\na=$(false)\ntrue", ", but 2 commands failed on the way, on lines 3, 6"],
    ["bash -c 'false; true'", ""],
  ])("in %j are named as %j", async (lines, remark) => {
    const { signal } = await boot(server, bashCurl, `#!/bin/bash\n${lines}`);
    expect(signal).toMatchObject({ status: "SUCCESS", reason: `The script is done${remark}` });
  });

  it.each([
    'false last; echo "$? $_"; false | true | (exit 3); echo "${PIPESTATUS[@]}"; echo "${BASH_ENV-unset}"',
    "set -ux; f() { false; echo on; }; f; false; echo $?",
    "trap 'echo trapped' ERR; f() { false; true; }; f; false; true",
    "trap 'exit 9' err; f() { false; true; }; f",
    "if true; then . <(echo 'trap \"exit 9\"' E''RR); fi; f() { false; true; }; f",
    "set -e; f() { return 3; }; f; echo unreached",
  ])("are watched with no change to the run of %j", async (lines) => {
    const { code, stdout, stderr } = await boot(server, bashCurl, `#!/usr/bin/env bash\n${lines}`);
    expect({ code, stdout, stderr }).toEqual(await run("bash", ["-c", lines]));
  });
});

describeWith("bash", "curl")("a failure's log", () => {
  it("has the output that the script sent to a file of its own", async () => {
    const { handle, host, outcome } = await prepare(server, bashCurl, "true");
    const script = `#!/bin/bash\nexec > >(tee ${host.path("own.log")} | cat >/dev/null) 2>&1\necho one\necho two >&2\nexit 1`;
    const { text } = await server.api("POST", `/v1/handles/${handle.name}/userdata`, script);
    expect((await outcome(host.boot(text))).signal.log).toBe("one\ntwo\n");
  });

  it("has none of the values inside JSON data, and keeps its keys", async () => {
    const script = `#!/bin/bash -x\nword=hunter2\nwaitcond-data --json "{\\"secret\\": [\\"$word\\", 1]}"\nfalse secret $word`;
    const { signal } = await boot(server, bashCurl, script);
    expect(signal.log).toContain("false secret [masked]");
    expect(signal.log).not.toContain("hunter2");
  });

  it("is not sent with logs=none", async () => {
    expect((await boot(server, bashCurl, "echo secret; exit 1", { logs: "none" })).signal).toMatchObject({
      status: "FAILURE",
      log: null,
    });
  });

  it("has no token, which is not in the environment or a trace either", async () => {
    const script = 'env; . "$(dirname "$0")/settings"; echo "t=$token" >&2; exit 1';
    const { handle, host, userdata, outcome } = await prepare(server, bashCurl, script);
    const env = { SHELLOPTS: "xtrace:allexport", token: "exported" };
    const { stdout, stderr, signal } = await outcome(host.boot(userdata, { env }));
    expect(stdout + stderr.replace(`t=${handle.token}\n`, "")).not.toContain(handle.token);
    expect(signal.log).toContain("t=[masked]\n");
  });
});

for (const kind of [dashCurl, busybox]) {
  describeWith(...needs(kind), "bash")(`values given to waitcond-data, under ${kind.name},`, () => {
    it.each([
      ["plain", "hunter2hunter2"],
      ["with a quote", `"hunter2'hunter2"`],
      ["of several lines", "'hunter2\nand hunter2'"],
      ["not ASCII", "hunter2éhunter2"],
      ["longer than the log", '"$(seq 10000 | sed s/^/hunter2/ | tr -d "\\n")"'],
    ])("are masked in a trace when %s", async (_, value) => {
      const script = `#!/bin/bash\nvalue=${value}\nset -x\nwaitcond-data "$value"\necho the end\nexit 1`;
      const { stderr, signal } = await boot(server, kind, script);
      expect(stderr).toContain("hunter2");
      expect(signal.log).toContain("the end");
      expect(signal.log).not.toContain("hunter2");
    });
  });
}

for (const kind of [dashCurl, dashWget]) {
  describeWith(...needs(kind))(`under ${kind.name}`, () => {
    it("no program gets the token or the proxy's password as an argument", async () => {
      const script = "waitcond-stage a; waitcond-data b; exit 1";
      const proxy = server.url.replace("//", "//user:password@");
      const { handle, host, outcome } = await prepare(server, kind, script, { proxy });
      for (const name of [...kind.programs, "awk", "sed", "grep", "sh", "env", "tr"])
        host.stub(name, `echo "${name} $*" >>"$HOME/arguments"; exec ${findProgram(name)} "$@"`);
      host.hurry();
      expect((await outcome()).state).toBe("failed");
      const given = readFileSync(host.path("arguments"), "utf8");
      expect(given).toContain("exit_code=1");
      for (const secret of [handle.token, "password"]) expect(given).not.toContain(secret);
    });
  });
}
