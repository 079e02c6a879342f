// One apply of the manual's blocks, whose machine is a real guest with a plain cloud-config.
import { jest } from "@jest/globals";
import { codeBlocks, replacing } from "../support/files.js";
import { EXAMPLES, PROVIDER, stackOf } from "../terraform/support.js";
import { BOOT_LIMIT_MS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(2 * BOOT_LIMIT_MS);

const [blocks] = codeBlocks("docs/terraform.md")["Wait for a real machine"];

describeWithGuest("an apply", () => {
  it("ends when its guest is ready, and for a broken one shows the failing command's message", async () => {
    const guest = await prepareGuest();
    const { url, key } = await guest.relayApi();
    const machine = `resource "terraform_data" "web" {
      triggers_replace = waitcond_userdata.web.rendered
      provisioner "local-exec" {
        command     = "printf %s \\"$USERDATA\\" >userdata && ${guest.peerCommand("boot")} $PWD/userdata"
        environment = { USERDATA = self.triggers_replace }
      }
      provisioner "local-exec" {
        when    = destroy
        command = "${guest.peerCommand("kill")}"
      }
    }\n`;
    const stack = await stackOf({ env: { WAITCOND_URL: url, WAITCOND_API_KEY: key } }, `${EXAMPLES}/local`, {
      "main.tf": PROVIDER + replacing(blocks, { aws_instance: "terraform_data" }) + machine,
      "cloud-config.yaml": "#cloud-config\nruncmd:\n  - echo ALL SET >/dev/console\n",
    });
    await stack.apply();
    expect(guest.consoleText()).toContain("ALL SET");

    stack.write("cloud-config.yaml", "#cloud-config\nruncmd:\n  - cp /etc/no-such.conf /tmp\n");
    const error = await stack.failedApply();
    expect(error).toContain("cp: cannot stat '/etc/no-such.conf': No such file or directory");
  });
});
