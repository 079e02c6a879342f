// The senders that cloud images bring. Left to themselves both would call the cloud's metadata address, so cfn-signal
// always gets --id, and of cloud-init only the library is used.
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { fileURLToPath } from "node:url";
import { run } from "../support/processes.js";
import { describeUnlessMissing, findProgram } from "../support/programs.js";
import { toolPath } from "../support/tools.js";
import { inShell, INSTALL_OUTPUT, pasted, useReceiver } from "./support.js";

const { server, create, outcomeOf, rejectionsOf } = useReceiver();

const cfnSignalNeeds = [
  ...(findProgram("cfn-signal") === undefined ? ["cfn-signal"] : []),
  ...(process.getuid() === 0 ? [] : ["root, since cfn-signal logs to /var/log"]),
];

describeUnlessMissing(cfnSignalNeeds)("cfn-signal", () => {
  function signal(handle, exitCode: number) {
    const [lines] = pasted["cfn-signal"];
    expect(lines).not.toMatch(/cfn-signal(?! --id )/);
    return inShell(lines, handle, exitCode);
  }

  it.each([
    [0, "succeeded"],
    [3, "failed"],
  ])("reports the exit code %i, and the handle has %s", async (exitCode, state) => {
    const handle = await create();
    expect(await signal(handle, exitCode)).toMatchObject({ code: 0 });
    const reason = `install.sh exited with ${exitCode}`;
    expect(await outcomeOf(handle)).toMatchObject({ state, id: hostname(), reason });
  });

  it("adds no word to the script's output when a strict handle refuses it", async () => {
    const handle = await create({ strict: true });
    expect(await signal(handle, 0)).toEqual({ code: 0, stdout: "", stderr: `${INSTALL_OUTPUT}\n` });
    expect(await rejectionsOf(handle)).toMatchObject([{ code: "field_spelling" }]);
  });
});

// Where .ci/install/cloud.sh unpacks it. What it imports is installed for Debian's own Python.
const library = toolPath("cloud-init");
const driver = fileURLToPath(new URL("cloud_init.py", import.meta.url));

describeUnlessMissing(existsSync(library) ? [] : ["cloud-init's library"])("cloud-init", () => {
  const [phoneHome] = pasted["cloud-init phone_home"];
  const [reporting] = pasted["cloud-init reporting"];

  async function boot(config: string, handle, ...failing: string[]) {
    const input = config.replace("SIGNAL_URL", handle.signal_url);
    const result = await run("/usr/bin/python3", [driver, ...failing], { input, env: { PYTHONPATH: library } });
    expect(result).toMatchObject({ code: 0 });
    return result;
  }

  it("phones home with its names as data, on a strict handle too", async () => {
    const handle = await create({ strict: true });
    await boot(phoneHome, handle);
    const data = { instance_id: "i-0abc", hostname: "web-1", fqdn: "web-1.example.com" };
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", id: "i-0abc", data, notes: [] });
  });

  it("phones home with all its fields, under the name that is expected", async () => {
    const handle = await create({ expect: ["WEB-1.example.com"] });
    await boot(phoneHome.replace(/post: .*/, "post: all"), handle);
    const data = { pub_key_ed25519: expect.any(String) };
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", id: "WEB-1.example.com", data });
  });

  it("only warns when phoning home is refused, but the server says why", async () => {
    const handle = await create({ expect: ["another-machine"] });
    const { stderr } = await boot(phoneHome.replace(/tries: .*/, "tries: 1"), handle);
    expect(stderr).toContain("Failed to post phone home data");
    expect(await rejectionsOf(handle)).toMatchObject([{ code: "unexpected_id" }]);
  });

  it.each([
    ["phone_home", phoneHome.replace(/tries: .*/, "tries: 1")],
    ["reporting", reporting.replace(/retries: .*/, "retries: 0")],
  ])("gives no success by %s without accept=boot", async (_, config) => {
    const handle = await create();
    await boot(config.replace(/[?&]accept=boot/, ""), handle);
    expect(await server.read(handle)).toMatchObject({ received: 0, reason: expect.stringContaining("only_booted") });
  });

  it("reports a success when its last stage ends", async () => {
    const handle = await create({ strict: true });
    await boot(reporting, handle);
    const reason = "modules-final: running modules for final";
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", id: "web-1", reason, notes: [] });
  });

  it("reports a failure that names the module", async () => {
    const handle = await create();
    await boot(reporting, handle, "config-scripts-user");
    const reason = expect.stringContaining("modules-final/config-scripts-user");
    expect(await outcomeOf(handle)).toMatchObject({ state: "failed", id: "web-1", reason });
  });
});
