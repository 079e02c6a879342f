// A template with a plain cloud-config, on real Heat, whose userdata boots a real guest.
import { jest } from "@jest/globals";
import { startHeat } from "../heat/heat.js";
import { ownHandle, ownWait, userdata, wrapped } from "../heat/own-types.js";
import { attributes, eventShown } from "../heat/templates.js";
import { BOOT_LIMIT_MS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(2 * BOOT_LIMIT_MS);

const resources = (command: string) => ({
  handle: ownHandle({ lost_after: "5m" }),
  config: { type: "OS::Heat::CloudConfig", properties: { cloud_config: { runcmd: [command] } } },
  userdata: userdata({ get_resource: "config" }, { id: "web" }),
  server: wrapped(),
  wait: { ...ownWait(), depends_on: "server" },
});

describeWithGuest("a Heat stack", () => {
  it("completes when its guest has booted, and after a rollback still tells why another failed", async () => {
    const guest = await prepareGuest();
    const heat = await startHeat({ waitcond: await guest.relayApi(), key: { subprojects: true } });

    const good = await heat.create(resources("waitcond-data ready"));
    await guest.boot((await attributes(good, "server")).user_data);
    expect(await good.outcome(BOOT_LIMIT_MS)).toMatchObject({ status: "CREATE_COMPLETE" });
    expect((await attributes(good, "wait")).data).toEqual({ web: "ready" });
    await guest.pullPlug();

    const broken = await heat.create(resources("cp /etc/no-such.conf /tmp"), { rollback: true });
    await guest.boot((await attributes(broken, "server")).user_data);
    expect(await broken.outcome(BOOT_LIMIT_MS)).toMatchObject({ status: "ROLLBACK_COMPLETE" });
    expect(await broken.resources()).toEqual([]);
    const { resource_status_reason: pointer } = await eventShown(broken, "To see why: waitcond ");
    const log = await guest.waitcond(pointer.replace("To see why: waitcond ", "").split(" "));
    expect(log).toContain("cp: cannot stat '/etc/no-such.conf': No such file or directory");
  });
});
