// Wraps a script in sh, alone or as the one runcmd entry of a cloud-config.
import { guestPrograms } from "../guest-programs.js";
import {
  appendsOutput,
  findOutputFile,
  findRebootDelay,
  readShebang,
  reportsItself,
  warnOfErrexit,
} from "../shell-script.js";
import { packIfLarge, type Plan, type Warning } from "../wrapping.js";
import { renderRuncmd } from "./cloud-config.js";
import { renderInstaller, type Agent } from "./linux-agent.js";

const outputRedirected: Warning = {
  code: "output_redirected",
  detail:
    "The script sends its output elsewhere with exec, so its log will lack it. Name the file by its full path, or pass the output on with tee.",
};

export function planScript(script: string, shebang: string | null, format: "sh" | "cloud-config"): Plan {
  const interpreter = readShebang(shebang ?? "#!sh");
  const outputFile = findOutputFile(script);
  const agent: Agent = {
    script,
    programs: {
      agent: guestPrograms["sh/script.sh"],
      prelude: /bash/.test(shebang ?? "") ? guestPrograms["sh/bash-prelude.bash"] : "",
    },
    settings: {
      interpreter: interpreter.program,
      interpreter_argument: interpreter.argument,
      reports_itself: reportsItself(script) ? "yes" : "",
      output_file: outputFile?.startsWith("/") ? outputFile : "",
      appends_output: appendsOutput(script) ? "yes" : "",
      reboot_delay: findRebootDelay(script),
    },
  };
  return {
    kind: "script",
    format,
    warnings: [
      ...warnOfErrexit("The script", script, interpreter),
      ...(outputFile === "unknown" ? [outputRedirected] : []),
    ],
    render: (wrapping) =>
      packIfLarge((isPacked) => {
        const installer = renderInstaller(wrapping, agent, isPacked);
        return format === "sh" ? `#!/bin/sh\n${installer}` : renderRuncmd(installer);
      }),
  };
}
