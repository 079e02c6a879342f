// The boots that every change must pass. `npm run test:slow` has those in the files named *.slow.ts.
import { jest } from "@jest/globals";
import { BOOT_LIMIT_MS, bootWrapped, COUNT_BOOTS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

const LATE_SERVICE = `#cloud-config
hostname: named-by-config
write_files:
  - path: /etc/systemd/system/app.service
    content: |
      [Service]
      ExecStartPre=/bin/sh -c 'until [ -e /run/cloud-init/result.json ]; do sleep 1; done; sleep 15'
      ExecStartPre=/bin/sh -c 'echo SERVICE STARTS >/dev/console'
      ExecStart=/usr/bin/python3 -m http.server --bind 127.0.0.1 --directory /srv 8080
      TimeoutStartSec=infinity
  - path: /srv/greeting
    content: Grüße
runcmd:
  - set -e
  - export PATH=/usr/sbin:/usr/bin
  - waitcond-stage checking the schema
  - mount -o ro /dev/vdb /mnt
  - command=schema; grep -q "v. 20" /var/log/cloud-init.log && command="devel schema"
  - for file in /mnt/*.yaml; do cloud-init $command --config-file $file >/dev/console; done
  - waitcond-stage starting the app
  - systemctl start --no-block app
  - waitcond-data </srv/greeting
`;

const SECOND_SCRIPT_FAILS = `Content-Type: multipart/mixed; boundary="B"
MIME-Version: 1.0

--B
Content-Type: text/x-shellscript

#!/bin/sh
echo part one ran

--B
Content-Type: text/x-shellscript

#!/bin/sh
sleep 5
echo part two broke >&2
exit 3

--B--
`;

describeWithGuest("on a real guest", () => {
  it("a cloud-config succeeds under its own host name, only after its service answers", async () => {
    const guest = await prepareGuest();
    const files = {
      "config.yaml": await guest.wrap("#cloud-config\nbootcmd: [echo a]\npackages: [nginx]\n", "-f", "cloud-config"),
      "script.yaml": await guest.wrap("#!/bin/sh\necho a\n", "-f", "cloud-config"),
    };
    const checks = ["--ready", "http://localhost:8080/greeting", "--ready", "tcp:8080", "--ready", "unit:app"];
    await guest.boot(await guest.wrap(LATE_SERVICE, ...checks), { files });

    const { signal, stages, printed } = await guest.verdict();
    expect(signal).toMatchObject({
      id: "named-by-config",
      status: "SUCCESS",
      reason: "cloud-init is done",
      data: "Grüße",
    });
    expect(printed).toContain("SERVICE STARTS");
    expect(printed.match(/Valid (cloud-config|schema)(:| file)? \/mnt\/\w+\.yaml/g)).toHaveLength(2);
    expect(stages.slice(stages.indexOf("checking the schema"))).toEqual([
      "checking the schema",
      "starting the app",
      "waiting for http://localhost:8080",
      "waiting for tcp:8080",
      "waiting for unit:app",
    ]);
    expect(stages).toContain("cloud-init final");
    expect(await guest.countResults()).toBe(1);
  });

  it("MIME whose second script fails gives one failure, with that script's error", async () => {
    const guest = await bootWrapped(SECOND_SCRIPT_FAILS);
    const { state, signal } = await guest.verdict();
    expect(state).toBe("failed");
    expect(signal.reason).toMatch(/^cloud-init failed: module scripts.user failed \(part-002 exited with code 3\)$/);
    expect(signal.log).toContain("part one ran\npart two broke\n");
    expect(await guest.countResults()).toBe(1);
  });

  it("a cloud-config with power_state beats in both boots, and succeeds once, after the second", async () => {
    // The check holds only once the server has the second boot's output, which only a beat can have brought.
    const ready = ["--ready", "cmd:grep -q '[1-9]' /var/lib/waitcond-userdata/*/next"];
    const guest = await bootWrapped(`#cloud-config\n${COUNT_BOOTS}power_state:\n  mode: reboot\n`, ...ready);
    const { state, stages, printed } = await guest.verdict();
    expect(state).toBe("succeeded");
    expect(printed).toContain("BOOT 2");
    expect(stages).toContain("rebooting");
    expect((await guest.liveLog()).match(/^BOOT \d|finished at/gm)).toEqual([
      "BOOT 1",
      "finished at",
      "BOOT 2",
      "finished at",
    ]);
    expect(await guest.countResults()).toBe(1);
  });
});
