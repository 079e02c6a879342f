// What real programs write for a terminal, as a failure's log and reason.
import { describeWith } from "../support/programs.js";
import { run } from "../support/processes.js";
import { useServer } from "../support/server.js";

const SCRIPT = String.raw`
echo 'ERROR: disk is full' | grep --color=always ERROR
ls -d --color=always --hyperlink=always /dev
for TERM in xterm linux screen vt100; do export TERM; tput bold; printf %s $TERM; tput sgr0; tput el; echo; done
printf '\033]0;a title\007'; printf '%s\r' 10% 50%; echo 100%`;

describeWith("tput")("coloured output", () => {
  const server = useServer();

  it("is shown as plain text", async () => {
    const { stdout: output } = await run("sh", ["-ec", SCRIPT]);
    expect(output).toContain("\u001b(B");
    const handle = await server.create();
    await server.signal(handle, { status: "FAILURE", id: "a", log: output, reason: output.split("\n")[3] });
    const lines = ["ERROR: disk is full", "/dev", "xterm", "linux", "screen", "vt100", "100%"];
    const cli = async (...args: string[]) => (await server.cli(args)).stdout;
    expect(await cli("logs", handle.name, "--id", "a")).toBe(`${lines.join("\n")}\n`);
    expect(await cli("signals", handle.name, "a")).toContain(`Log\n  ${lines.join("\n  ")}\n`);
    expect(await cli("show", handle.name)).toContain("a failed: linux;");
  });
});
