import { jest } from "@jest/globals";
import { BOOT_LIMIT_MS, bootWrapped, COUNT_BOOTS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

/** The guest has no mirror, so this stands in for apt. Any package needs a reboot. */
const FAKE_APT = `write_files:
  - path: /usr/local/sbin/apt-get
    permissions: "0755"
    content: |
      #!/bin/sh
      case $* in *install*) touch /var/run/reboot-required ;; esac
  - path: /usr/local/sbin/apt-cache
    permissions: "0755"
    content: |
      #!/bin/sh
      echo widget
`;

/** The machine's first process, in place of systemd. */
const OWN_INIT = `export PATH=/usr/sbin:/usr/bin
mount -o remount,rw /
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
modprobe virtio_net
modprobe virtio_rng
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
mkdir -p /var/lib/cloud/seed/nocloud
cp /mnt/user-data /mnt/meta-data /var/lib/cloud/seed/nocloud
umount -l /mnt
echo 'network: {config: disabled}' >/etc/cloud/cloud.cfg.d/99-network.cfg
cloud-init init --local
cloud-init init
cloud-init modules --mode=config
cloud-init modules --mode=final
echo "PROCESS 1 IS $(cat /proc/1/comm)"
sleep 900
`;

describeWithGuest("cloud-init on a real guest", () => {
  it("keeps an error across a reboot while the server is down, and then falls silent", async () => {
    const guest = await prepareGuest();
    const userdata = await guest.wrap(`#cloud-config
${COUNT_BOOTS}write_files:
  - path: /var/lib/cloud/scripts/per-boot/next
    permissions: "0755"
    content: |
      #!/bin/sh
      boots=$(wc -l </var/lib/boots)
      waitcond-stage "boot $boots" && echo "PER-BOOT $boots" >/dev/console
      [ $boots != 2 ] || systemd-run sh -c 'until ls /var/lib/waitcond-userdata/*/sent; do sleep 1; done; sleep 5; reboot'
runcmd:
  - echo cannot find the widget >&2; exit 3
power_state:
  mode: reboot
`);
    await guest.stopServer();
    await guest.boot(userdata);
    await guest.untilPrinted(/PER-BOOT 2/);
    await guest.startServer();
    const { state, signal } = await guest.verdict();
    expect(state).toBe("failed");
    expect(signal.reason).toContain("runcmd exited with code 3");
    expect(signal.log).toContain("cannot find the widget");

    await guest.untilPrinted(/BOOT 3/);
    const { items: before } = await guest.read("/events");
    await guest.untilPrinted(/PER-BOOT 3[^]*finished at/);
    expect(await guest.countResults()).toBe(1);
    expect((await guest.read("/events")).items).toEqual(before);
  });

  it("reports before power_state turns the power off, as one document too", async () => {
    const config = `#cloud-config\n${COUNT_BOOTS}power_state:\n  mode: poweroff\n`;
    const guest = await bootWrapped(config, "--format", "cloud-config");
    await guest.untilOff();
    expect(await guest.verdict()).toMatchObject({ state: "succeeded", printed: expect.stringContaining("BOOT 1") });
  });

  it("fails a Jinja template that renders to broken YAML", async () => {
    const guest = await bootWrapped(
      "## template: jinja\n#cloud-config\nruncmd:\n  - echo a\n{{ ' - [never closed' }}\n",
    );
    const { signal } = await guest.verdict();
    expect(signal).toMatchObject({
      status: "FAILURE",
      reason: "cloud-init failed: the cloud-config part-001 was never applied",
    });
    expect(signal.log).toContain("Failed loading yaml blob");
  });

  it("reports to a server that is down until after the boot", async () => {
    const guest = await prepareGuest();
    const userdata = await guest.wrap("", "--format", "mime");
    await guest.stopServer();
    await guest.boot(userdata);
    await guest.untilPrinted(/Cloud-init .* finished at/);
    await new Promise((resolve) => setTimeout(resolve, 15_000));
    await guest.startServer();
    expect((await guest.verdict()).signal).toMatchObject({ id: "guest", status: "SUCCESS" });
  });

  it("waits through a package's reboot, and through a runcmd that ends in another", async () => {
    const packages = "packages: [widget]\npackage_reboot_if_required: true\n";
    const runcmd =
      "runcmd:\n  - systemctl restart 'waitcond-*'\n  - waitcond-data $(wc -l </var/lib/boots)\n  - reboot\n";
    const guest = await bootWrapped(`#cloud-config\n${COUNT_BOOTS}${FAKE_APT}${packages}${runcmd}`);
    const { signal, printed } = await guest.verdict();
    expect(signal).toMatchObject({ status: "SUCCESS", data: "2" });
    expect(printed).toContain("BOOT 3");
    expect(await guest.countResults()).toBe(1);
  });

  it("fails a runcmd that a reboot cuts short", async () => {
    const guest = await bootWrapped("#cloud-config\nruncmd:\n  - reboot\n  - sleep 600\n");
    expect((await guest.verdict()).signal.reason).toMatch(/^cloud-init failed: module scripts.user was cut short$/);
  });

  it("fails when cloud-init is killed", async () => {
    const guest = await bootWrapped("#cloud-config\nruncmd:\n  - kill -9 $PPID\n");
    expect((await guest.verdict()).signal.reason).toMatch(/^cloud-init failed: module scripts.user was cut short$/);
  });

  it("fails when its scripts are on a noexec mount", async () => {
    const mount = "mount -t tmpfs -o noexec tmpfs /var/lib/cloud/instance/scripts";
    const guest = await bootWrapped(`#cloud-config\nbootcmd: [${mount}]\nruncmd: [echo ran]\n`);
    expect((await guest.verdict()).signal.reason).toBe("cloud-init failed: the script runcmd could not be run");
  });

  it("works with no systemd", async () => {
    const guest = await prepareGuest();
    const userdata = await guest.wrap("#cloud-config\nruncmd:\n  - waitcond-data $(cat /proc/1/comm)\n");
    const init = 'init=/bin/sh -- -c "mount -t proc proc /proc; /bin/mount -o ro /dev/vdb /mnt; . /mnt/init"';
    await guest.boot(userdata, { files: { init: OWN_INIT }, env: { GUEST_APPEND: init } });
    expect((await guest.verdict()).signal).toMatchObject({ id: "guest", status: "SUCCESS", data: "sh" });
  });
});
