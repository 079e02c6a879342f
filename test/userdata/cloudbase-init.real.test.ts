// cloudbase-init's own parser reads the answers. The agent itself is never run.
import { existsSync } from "node:fs";
import { projectPath } from "../support/files.js";
import { run } from "../support/processes.js";
import { describeUnlessMissing } from "../support/programs.js";
import { toolPath } from "../support/tools.js";
import { findScripts } from "./windows-machine.js";
import { wrap } from "./wrapping.js";

// Where .ci/install/windows.sh puts it. What it imports is installed for Debian's own Python.
const library = toolPath("cloudbase-init-1.1.9");

describeUnlessMissing(existsSync(library) ? [] : ["cloudbase-init's library"])("cloudbase-init's parser", () => {
  it.each([
    ["#ps1\n'<script>alert(1)</script>'", ["PowershellSysnative"]],
    ["#ps1_x86\n'a'", ["Powershell"]],
    ["rem cmd\necho a", ["PowershellSysnative"]],
    [
      "<powershell>'<script>'</powershell>\n<script>echo a</script>\n<persist>true</persist>",
      ["Shell", "PowershellSysnative"],
    ],
  ])("finds our scripts, whole and in order, in the answer for %j", async (body, runners) => {
    const input = await wrap(undefined, body);
    const driver = projectPath("test/userdata/cloudbase_init.py");
    const { stdout, ...rest } = await run("/usr/bin/python3", [driver], { input, env: { PYTHONPATH: library } });
    expect(rest).toEqual({ code: 0, stderr: "" });
    expect(JSON.parse(stdout).map(({ runner, content }) => [runner, content.trim()])).toEqual(
      findScripts(input).map(({ content }, index) => [runners[index], content.trim()]),
    );
  });
});
