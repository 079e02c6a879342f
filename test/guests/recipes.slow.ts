// The cloud-configs of docs/signalling.md that need a whole boot, as the page has them.
import { jest } from "@jest/globals";
import { certify } from "../support/certificates.js";
import { codeBlocks, replacing } from "../support/files.js";
import { BOOT_LIMIT_MS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

const recipes = codeBlocks("docs/signalling.md");

/** The guest has no install script, so `command` stands in for it. */
async function bootWithStatus(command: string, more = "") {
  const guest = await prepareGuest();
  const { signal_url } = await guest.read();
  const changes = { SIGNAL_URL: signal_url, "/opt/app/install.sh": command };
  await guest.boot(replacing(recipes["cloud-init status --wait"][0], changes) + more);
  return guest.verdict();
}

describeWithGuest("on a real guest", () => {
  it("cloud-init status --wait reports a success once cloud-init is done, despite a warning", async () => {
    const { state, signal } = await bootWithStatus("sleep 20", "no_such_key: 1\n");
    expect({ state, id: signal.id }).toEqual({ state: "succeeded", id: "guest" });
    expect(signal.log).toContain("status: done");
    // Older releases have no extended status, and exit 0 after a warning.
    if (signal.log.includes("extended_status")) expect(signal.log).toContain("extended_status: degraded done");
  });

  it("cloud-init status --wait reports a command that fails after it has begun to wait", async () => {
    const { state, signal } = await bootWithStatus("sleep 20; exit 3");
    expect(state).toBe("failed");
    expect(signal.log).toMatch(/status: error[^]*scripts.user/);
  });

  it("phone_home reaches a server whose certificate is from a private CA", async () => {
    const ca = await certify();
    const { file } = await certify(ca, "10.0.2.2");
    const guest = await prepareGuest({
      WAITCOND_PUBLIC_URL: "https://10.0.2.2:8040",
      WAITCOND_TLS_CERT: `${file}.pem`,
      WAITCOND_TLS_KEY: `${file}.key`,
    });
    const { signal_url } = await guest.read();
    expect(signal_url).toMatch(/^https:/);
    const CA_CERTIFICATE = ca.cert.trim().split("\n").slice(1, -1).join("\n      ");
    await guest.boot(replacing(recipes["phone_home with a private CA"][0], { SIGNAL_URL: signal_url, CA_CERTIFICATE }));
    expect(await guest.verdict()).toMatchObject({
      state: "succeeded",
      signal: { id: "i-guest", data: { hostname: "guest" } },
    });
  });
});
