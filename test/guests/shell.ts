// A real Debian guest in which a test runs commands as root. They go through a serial port, since it has no sshd.
import { EventEmitter, once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { eventually, onFinish, run, scratchFile, scratchFolder } from "../support/processes.js";
import { BOOT_LIMIT_MS, image, PEER } from "./guest.js";

/** The guest answers each line of base64 with the command's exit code and output. It says "up" in each boot. */
const START_SHELL = `
cat >/usr/local/sbin/serial-shell <<'END'
#!/bin/bash
exec <>/dev/ttyS1 >&0
stty raw -echo
echo up
while read -r line; do
  bash -eo pipefail -c "$(base64 -d <<<"$line")" </dev/null &>/run/serial-shell.out
  echo "$? $(base64 -w0 /run/serial-shell.out)"
done
END
cat >/etc/systemd/system/serial-shell.service <<END
[Service]
User=root
WorkingDirectory=/root
ExecStart=bash /usr/local/sbin/serial-shell
[Install]
WantedBy=multi-user.target
END
touch /etc/cloud/cloud-init.disabled
systemctl enable --now --no-block serial-shell
`;

/** The contents of the folder `files` are on the disk /dev/vdb. The lines of `setup` run before the shell starts. */
export async function bootWithShell(files: string, setup: string) {
  const folder = scratchFolder();
  for (const name of ["root.img", "vmlinuz", "initrd.img"]) symlinkSync(join(image, name), join(folder, name));
  onFinish(() => run(PEER, ["stop", folder]));
  const userdata = scratchFile("userdata", `#!/bin/sh\n${setup}${START_SHELL}`);
  const env = { GUEST_FILES: files, GUEST_MEMORY: "1024", GUEST_BOOT_LIMIT: "7200" };
  expect(await run(PEER, ["boot", folder, userdata], { env })).toMatchObject({ code: 0 });

  const port = await eventually(async () => {
    const socket = connect(join(folder, "run/guest/serial"));
    await once(socket, "connect");
    return socket;
  });
  onFinish(() => port.destroy());
  const heard = new EventEmitter();
  createInterface(port).on("line", (line) =>
    heard.emit(line.endsWith("up") && !line.includes(" ") ? "up" : "answer", line),
  );

  async function next(event: "up" | "answer"): Promise<string> {
    const [line] = await once(heard, event, { signal: AbortSignal.timeout(BOOT_LIMIT_MS) }).catch(() => {
      throw new Error(
        `The guest is silent:\n${readFileSync(join(folder, "run/guest/console.log"), "utf8").slice(-4000)}`,
      );
    });
    return line;
  }
  const send = (lines: string) => port.write(`${Buffer.from(lines).toString("base64")}\n`);

  async function attempt(lines: string) {
    send(lines);
    const [code, output] = (await next("answer")).split(" ");
    return { code: Number(code), output: Buffer.from(output, "base64").toString().trim() };
  }

  await next("up");
  return {
    attempt,
    /** Gives the output of lines that must succeed. */
    async shell(lines: string) {
      const { code, output } = await attempt(lines);
      if (code !== 0) throw new Error(`${lines}\nexited with ${code}:\n${output}`);
      return output;
    },
    /** Runs a command that restarts the guest, and waits for the next boot. */
    async restartBy(command: string) {
      send(`${command}; sleep infinity`);
      await next("up");
    },
  };
}
