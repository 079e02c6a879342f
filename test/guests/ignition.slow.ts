// Ignition itself is not run. A script writes the files and enables the units that it would, and reboots.
import { gunzipSync } from "node:zlib";
import { jest } from "@jest/globals";
import { BOOT_LIMIT_MS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

function contentOf({ source, compression }) {
  const bytes = Buffer.from(source.split(",")[1], "base64");
  return compression === "gzip" ? gunzipSync(bytes) : bytes;
}

function linesThatApply({ ignition, storage, systemd }): string[] {
  const write = (path: string, bytes: Buffer, mode = 0o644) =>
    `echo ${bytes.toString("base64")} | base64 -d | install -D -m ${mode.toString(8)} /dev/stdin ${path}`;
  return [
    ...(storage?.files ?? []).map(({ path, contents, mode }) => write(path, contentOf(contents), mode)),
    ...systemd.units.map(({ name, contents }) => write(`/etc/systemd/system/${name}`, Buffer.from(contents))),
    ...systemd.units.filter(({ enabled }) => enabled).map(({ name }) => `systemctl enable ${name}`),
    ...(ignition.config?.merge ?? []).flatMap((child) => linesThatApply(JSON.parse(contentOf(child).toString()))),
  ];
}

const oneshot = (name: string, command: string, more = "") => ({
  name: `${name}.service`,
  enabled: true,
  contents: `[Unit]\nAfter=network-online.target\nWants=network-online.target\n${more}
[Service]\nType=oneshot\nExecStart=/bin/sh -c '${command}'\n[Install]\nWantedBy=multi-user.target\n`,
});

async function bootIgnition(units: object[], ...flags: string[]) {
  const guest = await prepareGuest();
  const wrapped = await guest.wrap(JSON.stringify({ ignition: { version: "3.3.0" }, systemd: { units } }), ...flags);
  // Without cloud-init, as on a machine that has Ignition. The network settings that it wrote stay.
  const lines = [...linesThatApply(JSON.parse(wrapped)), "touch /etc/cloud/cloud-init.disabled", "reboot"];
  await guest.boot(`#!/bin/sh -e\n${lines.join("\n")}\n`);
  return guest;
}

describeWithGuest("the unit that Ignition installs, on a real guest,", () => {
  it("succeeds when the boot has finished, whatever other units do", async () => {
    const setup = oneshot(
      "setup",
      "waitcond-stage setting up; waitcond-data hunter2; echo set up with hunter2; sleep 15; systemctl start other; true",
    );
    const guest = await bootIgnition([setup, { ...oneshot("other", "false"), enabled: false }]);
    const { signal, stages } = await guest.verdict();
    expect(signal).toMatchObject({ id: "guest", reason: "The boot has finished", data: "hunter2" });
    expect(await guest.liveLog()).toContain("set up with *******\n");
    // Starting another unit must not start ours anew, which would forget the stage.
    expect(stages.at(-1)).toBe("setting up");
    expect(await guest.countResults()).toBe(1);
  });

  it("fails with an enabled unit's journal", async () => {
    const guest = await bootIgnition([oneshot("setup", "echo cannot find the widget; exit 3")]);
    expect((await guest.verdict()).signal).toMatchObject({
      reason: "A unit failed: setup.service",
      log: expect.stringContaining("cannot find the widget"),
    });
  });

  it("fails when a service keeps crashing", async () => {
    const contents =
      "[Service]\nExecStart=/bin/sh -c 'sleep 4; exit 1'\nRestart=always\n[Install]\nWantedBy=multi-user.target\n";
    const guest = await bootIgnition([{ name: "app.service", enabled: true, contents }], "--ready-timeout", "20");
    expect((await guest.verdict()).signal.reason).toBe(
      "The ready check app.service staying up did not hold within 20 s",
    );
  });

  it("fails when an enabled unit never starts for want of another", async () => {
    const setup = oneshot("setup", "true", "Requires=other.service\nAfter=other.service");
    const guest = await bootIgnition([setup, { ...oneshot("other", "false"), enabled: false }]);
    expect((await guest.verdict()).signal.reason).toBe("A unit failed: other.service");
  });
});
