// Follows the README's first screen and docs/tutorial.md as a new user would, with the test guest's image in place of
// the one that the tutorial downloads.
import { jest } from "@jest/globals";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { codeBlocks, replacing } from "../support/files.js";
import { eventually, onFinish, run, scratchFolder, start } from "../support/processes.js";
import { bin } from "../support/server.js";
import { BOOT_LIMIT_MS, describeWithGuest, image, PEER } from "./guest.js";

jest.setTimeout(2 * BOOT_LIMIT_MS);

const [serve, create, cloudConfig, wrap, , bootScript, boot, failed, again, succeeded, cleanUp] = Object.values(
  codeBlocks("docs/tutorial.md"),
).flat();

/** The test guest has no boot loader. */
const bootTestImage = replacing(bootScript, {
  "accel=kvm:tcg": `accel=tcg -kernel ${image}/vmlinuz -initrd ${image}/initrd.img -append "root=/dev/vda rw quiet mitigations=off no_timer_check"`,
  "file=debian.qcow2": `file=${image}/root.img,format=raw`,
});

/** A terminal in an empty folder, in a network that has only loopback, with the tutorial's server running. */
async function openTerminal() {
  const cwd = scratchFolder();
  const path = (name: string) => join(cwd, name);
  symlinkSync(bin, path("waitcond"));
  writeFileSync(path("boot.sh"), bootTestImage);
  const options = { cwd, env: { PATH: cwd + delimiter + process.env.PATH, XDG_DATA_HOME: path("share") } };
  expect((await run(PEER, ["net", cwd])).code).toBe(0);
  onFinish(async () => {
    if (existsSync(path("machine.pid"))) await run("kill", [readFileSync(path("machine.pid"), "utf8").trim()]);
    await run(PEER, ["stop", cwd]);
  });
  const server = start(PEER, ["exec", cwd, "sh", "-c", `exec ${serve}`], options);
  await eventually(() => server.output.stdout.includes('"listening"'));
  return {
    save: (name: string, text: string) => writeFileSync(path(name), text),
    type: (lines: string) => run(PEER, ["exec", cwd, "sh", "-ec", lines], options),
  };
}

/** Each line of the page's excerpt must have been printed, but for its numbers. */
function expectPrinted({ stdout }, excerpt: string) {
  const blur = (text: string) => text.replace(/(\d+[hms]?[.:]?)+/g, "N");
  for (const line of excerpt.split("\n")) expect(blur(stdout)).toContain(blur(line).replace("…", "").trim());
}

describeWithGuest("a new user", () => {
  it("gets the README's diagnosis for its cloud-config", async () => {
    const [typo, commands, diagnosis] = codeBlocks("README.md").waitcond;
    const { save, type } = await openTerminal();
    save("cloud-config.yaml", typo);
    save("boot.sh", bootTestImage.replaceAll("site-1", "web-1"));
    const waited = await type(replacing(commands, { "waitcond wait": "sh boot.sh\nwaitcond wait" }));
    expectPrinted(waited, diagnosis);
    expect(waited.code).toBe(1);
    await type('kill "$(cat machine.pid)"');
  });

  it("finds the tutorial's mistake, fixes it, and gets the machine's address", async () => {
    const { save, type } = await openTerminal();
    save("cloud-config.yaml", cloudConfig);
    expect(await type(create + wrap)).toMatchObject({ code: 0, stderr: "" });
    const first = await type(boot);
    expectPrinted(first, failed);
    expect(first.code).toBe(1);

    save("cloud-config.yaml", replacing(cloudConfig, { "/srv/www": "/srv/site" }));
    const second = await type(again);
    expectPrinted(second, succeeded);
    expect(second.code).toBe(0);
    expect(await type(cleanUp)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^10\.0\.2\.15 /) });
  });
});
