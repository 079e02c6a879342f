import { read, refusalOf, signalOf, verdictOf } from "./support.js";

const acceptBoot = { query: "accept=boot" };
const onlyBooted = {
  code: "invalid_status",
  cause: "only_booted",
  hint: expect.stringMatching(/userdata.*accept=boot/),
};

describe("accept=boot", () => {
  it.each([
    ["status=SUCCESS", "accept=boot", "SUCCESS"],
    ["exit_code=1", "Accept=BOOT", "FAILURE"],
    ["", "accept=boot", "invalid_status"],
    ['{"id":"a"}', "accept=boot", "invalid_status"],
    ["hostname=a", "accept=anything", "unknown_field"],
    ["hostname=a&accept=boot", "", "unknown_field"],
  ])("with the body %j and the query %j reads as %s", async (body, query, verdict) => {
    expect(verdictOf(await read(body, { query }))).toBe(verdict);
  });
});

describe("phone_home", () => {
  it.each(["", "id=a"])("proves only a boot, with the query %j", async (query) => {
    expect(await refusalOf("instance_id=i-1&hostname=a", { query })).toMatchObject(onlyBooted);
  });

  it("is a success with accept=boot, with its fields as data and its names as ids", async () => {
    expect(
      await signalOf("pub_key_rsa=ssh-rsa+AA%3D%3D&fqdn=a.test&hostname=N%2FA&instance_id=i-1", acceptBoot),
    ).toMatchObject({
      status: "SUCCESS",
      id: null,
      fallbackIds: ["i-1", "a.test"],
      dataJson: '{"pub_key_rsa":"ssh-rsa AA==","fqdn":"a.test","hostname":"N/A","instance_id":"i-1"}',
      codes: [],
    });
  });

  it("takes an id from the query", async () => {
    expect((await signalOf("hostname=a", { query: "id=b&accept=boot" })).id).toBe("b");
  });

  it.each([
    ["hostname=a&status=FAILURE", "", "FAILURE"],
    ["hostname=a", "exit_code=1", "FAILURE"],
    ["hostname=a", "exit_code=", "unknown_field"],
    ["hostname=a", "stauts=FAILURE", "unknown_field"],
    ["hostname=a&result=FAIL", "", "unknown_field"],
    ["hostname=a&hostname=b", "", "conflicting_fields"],
    ["hostname=a&FAILURE", "", "unknown_field"],
    ["hostname=a\nstatus=FAILURE", "", "unknown_field"],
    ["hostname=a;exit_code=1", "", "unknown_field"],
    ['{"hostname":"a"}', "", "unknown_field"],
    ["", "hostname=a", "unknown_field"],
  ])("is not the body %j with the query %j", async (body, query, verdict) => {
    expect(verdictOf(await read(body, { query }))).toBe(verdict);
  });
});

describe("a reporting event", () => {
  const last = { name: "modules-final", description: "running", event_type: "finish", origin: "cloudinit" };

  it.each([
    [{ result: "SUCCESS" }, "SUCCESS"],
    [{ result: "WARN", duration: 1.5 }, "SUCCESS"],
    [{ result: "FAIL" }, "FAILURE"],
    [{ result: "FAIL", name: "init-local" }, "FAILURE"],
    [{ result: "SUCCESS", name: "modules-final/config-scripts-user" }, "PROGRESS"],
    [{ event_type: "start" }, "PROGRESS"],
    [{ Result: "failed" }, "FAILURE"],
    [{ result: "FAIL", event_type: undefined }, "FAILURE"],
    [{ status: "FAILURE" }, "FAILURE"],
    [{ event_type: "start", exit_code: 1 }, "FAILURE"],
    [{}, "invalid_status"],
    [{ result: "FIAL" }, "invalid_status"],
    [{ reslut: "FAIL" }, "invalid_status"],
    [{ result: "SUCCESS", stauts: "FAILURE" }, "unknown_field"],
    [{ result: "SUCCESS", exit_code: 1 }, "conflicting_fields"],
    [{ result: "FAIL", origin: "cloud-init" }, "unknown_field"],
    [{ result: "FAIL", origin: undefined }, "unknown_field"],
  ])("with %j reads as %s", async (change, verdict) => {
    expect(verdictOf(await read(JSON.stringify({ ...last, ...change }), acceptBoot))).toBe(verdict);
  });

  it("proves only a boot when it is the last, and is progress or a failure before that", async () => {
    expect(await refusalOf(JSON.stringify({ ...last, result: "SUCCESS" }))).toMatchObject(onlyBooted);
    expect(verdictOf(await read(JSON.stringify({ ...last, event_type: "start" })))).toBe("PROGRESS");
    expect(verdictOf(await read(JSON.stringify({ ...last, result: "FAIL" })))).toBe("FAILURE");
  });

  // A reboot by package_reboot_if_required sends these very fields too, so it cannot be let through.
  it("fails for the package module", async () => {
    const module = "config-package_update_upgrade_install";
    const description = `running ${module} with frequency once-per-instance`;
    const event = { ...last, name: `modules-final/${module}`, description, result: "FAIL" };
    expect(verdictOf(await read(JSON.stringify(event), acceptBoot))).toBe("FAILURE");
  });

  it("fails beside a success in the query", async () => {
    const reading = await read(JSON.stringify({ ...last, result: "FAIL" }), { query: "status=SUCCESS" });
    expect(reading).toMatchObject({
      refusal: { code: "conflicting_fields" },
      failure: { fallbackIds: ["cloud-init"] },
    });
  });

  it("names its module in the reason, and falls back on the id cloud-init", async () => {
    const signal = await signalOf(JSON.stringify({ ...last, result: "FAIL" }));
    expect(signal).toMatchObject({ reason: "modules-final: running", fallbackIds: ["cloud-init"], codes: [] });
  });

  it("gives way to a reason in the query", async () => {
    const signal = await signalOf(JSON.stringify({ ...last, result: "SUCCESS" }), {
      query: "reason=booted&accept=boot",
    });
    expect(signal.reason).toBe("booted");
  });
});
