import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { certify } from "../support/certificates.js";
import { scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bashCurl, busybox, dashCurl, machine, powershell } from "./machine.js";
import { refusalOf, scripts, wrap } from "./wrapping.js";

describeWith("openssl")("with a CA", () => {
  let ca;
  beforeAll(async () => {
    ca = await certify();
  });

  it.each([
    ["no PEM", () => "ca.pem", "no PEM certificate"],
    ["cut short", () => ca.cert + ca.cert.slice(0, 300), "Certificate 2"],
    ["beside its key", () => ca.cert + ca.key, "private key"],
  ])("one that is %s is refused", async (_, pem, detail) => {
    const refusal = await refusalOf(wrap("sh", "x", { caPem: pem() }));
    expect(refusal).toMatchObject({
      code: "invalid_request",
      cause: "bad_ca",
      detail: expect.stringContaining(detail),
    });
  });
});

for (const kind of [dashCurl, bashCurl, busybox, powershell]) {
  describeWith(kind.shell[0])(`any text, under ${kind.name}`, () => {
    it.each([
      ["as it is", 1],
      ["packed", 10],
    ])("reaches the machine unchanged, %s, and a URL runs nothing", async (_, times) => {
      const copy = join(scratchFolder(), "copy");
      const first = kind.format === "sh" ? `cat "$0" >${copy}; exit` : `Copy-Item $PSCommandPath ${copy}; exit`;
      const text = scripts.join("").replaceAll("#>", "").repeat(times);
      const script = kind.format === "sh" ? `${first}\n${text}` : `${first}\n<#\n${text}#>\n`;
      const host = machine(kind);
      host.stub("curl", `echo '"outcome":'`);
      writeFileSync(host.path("canary"), "alive");
      // With no scheme this names no host, so PowerShell's tries end at once.
      const url = "';rm canary;'$(rm canary)’;rm canary;’\nEND\nrm canary\n";
      const noPauses = kind.format === "sh" ? "" : "function global:Start-Sleep {}\n";
      const userdata = await wrap(kind.format, script, { endpoint: url });
      expect((await host.boot(noPauses + userdata).finished).code).toBe(0);
      expect(readFileSync(copy, "utf8").replace(/^\ufeff/, "")).toBe(script);
      expect(readFileSync(host.path("canary"), "utf8")).toBe("alive");
    });
  });
}
