// Runs the lines that users are told to paste, with the real programs, against the built server.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { useServer } from "../support/server.js";

export const pasted = codeBlocks("docs/signalling.md");

export const INSTALL_OUTPUT = 'cannot write "café.conf" & 100% of /var is full';

interface Handle {
  name: string;
  signal_url: string;
  curl_cli: string;
}

/** What the lines take for granted: the handle in variables, a log, and an install script that ends with this code. */
function machine(handle: Handle, exitCode: number) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "install.sh"), `#!/bin/sh\necho '${INSTALL_OUTPUT}' >&2\nexit ${exitCode}\n`, {
    mode: 0o755,
  });
  writeFileSync(join(cwd, "install.ps1"), `exit ${exitCode}\n`);
  writeFileSync(join(cwd, "boot.log"), `${INSTALL_OUTPUT}\n`);
  return { cwd, env: { URL: handle.signal_url, WC_NOTIFY: handle.curl_cli, REASON: INSTALL_OUTPUT } };
}

/** Under `set -e`, as boot scripts often are. */
export function inShell(lines: string, handle: Handle, exitCode = 0, shell = "sh") {
  return run(shell, ["-ec", lines], machine(handle, exitCode));
}

export function inPowerShell(lines: string, handle: Handle, exitCode = 0) {
  const { cwd, env } = machine(handle, exitCode);
  writeFileSync(join(cwd, "pasted.ps1"), `$URL = $env:URL\n${lines}`);
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off", NO_COLOR: "1" };
  return run("pwsh", ["-NoProfile", "-NonInteractive", "-File", "pasted.ps1"], { cwd, env: { ...env, ...quiet } });
}

/** One server for a test file, and what it made of a handle's signals. */
export function useReceiver() {
  const server = useServer();
  return {
    server,
    create: (settings?: object) => server.create(settings),
    /** The handle's state, with the fields of its one stored signal. */
    async outcomeOf(handle: Handle) {
      const { items } = await server.read(handle, "/signals");
      expect(items).toHaveLength(1);
      return { ...items[0], state: (await server.read(handle)).state };
    },
    rejectionsOf: async ({ name }: Handle) => (await server.ok("GET", `/v1/rejections?handle=${name}`)).items,
  };
}
