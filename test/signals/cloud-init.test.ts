import { read, signalOf, verdictOf } from "./support.js";

describe("phone_home", () => {
  it("is a success with its fields as data and its names as ids", async () => {
    expect(await signalOf("pub_key_rsa=ssh-rsa+AA%3D%3D&fqdn=a.test&hostname=N%2FA&instance_id=i-1")).toMatchObject({
      status: "SUCCESS",
      id: null,
      fallbackIds: ["i-1", "a.test"],
      dataJson: '{"pub_key_rsa":"ssh-rsa AA==","fqdn":"a.test","hostname":"N/A","instance_id":"i-1"}',
      codes: [],
    });
  });

  it("takes an id from the query", async () => {
    expect((await signalOf("hostname=a", { query: "id=b" })).id).toBe("b");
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
    expect(verdictOf(await read(JSON.stringify({ ...last, ...change })))).toBe(verdict);
  });

  it("names its module in the reason, and falls back on the id cloud-init", async () => {
    const signal = await signalOf(JSON.stringify({ ...last, result: "FAIL" }));
    expect(signal).toMatchObject({ reason: "modules-final: running", fallbackIds: ["cloud-init"], codes: [] });
  });

  it("gives way to a reason in the query", async () => {
    const signal = await signalOf(JSON.stringify({ ...last, result: "SUCCESS" }), { query: "reason=booted" });
    expect(signal.reason).toBe("booted");
  });
});
