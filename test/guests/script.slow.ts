import { jest } from "@jest/globals";
import { BOOT_LIMIT_MS, bootWrapped, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

const INHIBIT = `mkdir -p /etc/systemd/logind.conf.d
printf '[Login]\\nInhibitDelayMaxSec=20\\n' >/etc/systemd/logind.conf.d/delay.conf
systemctl restart systemd-logind
systemd-run systemd-inhibit --what=shutdown --mode=delay sleep 600
until systemd-inhibit --list | grep delay; do sleep 1; done
`;

/** The kernel prints this as it goes down. */
const REBOOTED = "reboot: Restarting system";

describeWithGuest("a script on a real guest", () => {
  it.each([
    ["reboot", "reboot"],
    ["reboot under a delay inhibitor", `${INHIBIT}reboot`],
    ["shutdown -r +1", "shutdown -r +1"],
    ["a reboot left to a background job", "(sleep 20; reboot) >/dev/null 2>&1 &"],
  ])("that ends in %s succeeds after the reboot, and not before", async (_, ending) => {
    const guest = await bootWrapped(`#!/bin/sh -e\nwaitcond-data kept\n${ending}\n`, "--ready", "unit:dbus.socket");
    const { signal, stages, printed } = await guest.verdict();
    expect(signal).toMatchObject({ status: "SUCCESS", data: "kept" });
    expect(printed).toContain(REBOOTED);
    expect(stages).toContain("rebooting, after exit code 0");
    expect(await guest.countResults()).toBe(1);
  });

  it("that reports for itself beats through two reboots, and leaves no process behind", async () => {
    const guest = await prepareGuest();
    await guest.waitcond(["update", "web", "--lost-after", "20s"]);
    await guest.boot(
      await guest.wrap(`#!/bin/sh -e
cat >/var/lib/cloud/scripts/per-boot/next <<'END'
#!/bin/sh
sleep 30
[ -e /var/lib/second ] || { touch /var/lib/second; exec reboot; }
waitcond-exit 0
systemd-run sh /var/lib/count
END
cat >/var/lib/count <<'END'
systemctl is-system-running --wait
sleep 15
echo "AGENTS $(grep -l 'waitcond-[u]serdata' /proc/[0-9]*/cmdline | wc -l)." >/dev/console
END
chmod +x /var/lib/cloud/scripts/per-boot/next
echo first boot
reboot
`),
    );
    const { state, stages } = await guest.verdict();
    expect({ state, last: stages.at(-1) }).toEqual({ state: "succeeded", last: "rebooting" });
    expect(await guest.liveLog()).toBe("first boot\n");
    await guest.untilPrinted(/AGENTS \d+\./);
    expect(guest.consoleText()).toContain("AGENTS 0.");
  });

  it("that a reboot cuts short with no warning has failed", async () => {
    const guest = await bootWrapped(
      "#!/bin/sh\nwaitcond-stage upgrading\necho last words\nsleep 1\nreboot -f\nsleep 600\n",
    );
    expect((await guest.verdict()).signal).toMatchObject({
      reason: 'A reboot cut the script short during "upgrading"',
      log: expect.stringContaining("last words"),
    });
  });

  it("that ends in a power-off reports before it, also under a delay inhibitor", async () => {
    const guest = await bootWrapped(`#!/bin/sh -e\n${INHIBIT}poweroff\n`);
    await guest.untilOff();
    expect((await guest.read()).state).toBe("succeeded");
  });

  it("succeeds when its reboot is cancelled", async () => {
    const guest = await bootWrapped("#!/bin/sh -e\nshutdown -r +4\nsystemd-run sh -c 'sleep 30; shutdown -c'\n");
    const { state, stages, printed } = await guest.verdict();
    expect({ state, stages }).toEqual({ state: "succeeded", stages: ["started", "rebooting, after exit code 0"] });
    expect(printed).not.toContain(REBOOTED);
  });

  it("reports from a noexec folder and a full disk, with the output that it sent elsewhere", async () => {
    const guest = await prepareGuest();
    const wrapped = await guest.wrap(`#!/bin/bash -e
exec > >(tee /run/user-data.log | logger -t user-data -s 2>/dev/console) 2>&1
su nobody -s /bin/sh -c 'waitcond-stage "as nobody"'
su nobody -s /bin/sh -c 'grep -rs eyJ /var/lib/waitcond-userdata /usr/bin/waitcond-*' || echo "no token for nobody"
waitcond-stage filling the disk
cat /dev/zero >/var/lib/waitcond-userdata/filler
`);
    const mount =
      "mkdir /var/lib/waitcond-userdata\nmount -t tmpfs -o noexec,size=2m,mode=755 tmpfs /var/lib/waitcond-userdata";
    await guest.boot(`#!/bin/sh\n${mount}\n${wrapped}`);
    const { signal } = await guest.verdict();
    expect(signal.reason).toBe('The script exited with code 1 during "filling the disk"');
    expect(signal.log).toMatch(/no token for nobody\n.*No space left on device/);
  });
});
