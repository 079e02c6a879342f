import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { userdataFormats } from "../../src/userdata/wrap.js";
import { certify } from "../support/certificates.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { dashCurl, machine, powershell } from "./machine.js";
import { refusalOf, scripts, wrap } from "./wrapping.js";

describeWith("openssl")("with a CA", () => {
  let ca;
  beforeAll(async () => {
    ca = await certify();
  });

  it.each(userdataFormats)("the %s wrapper adds under 4,000 bytes, with a long URL and token", (format) => {
    expect(wrap(format, "x", { caPem: ca.cert }).length - ca.cert.length).toBeLessThan(4000);
  });

  it.each([
    ["no PEM", () => "ca.pem", "no PEM certificate"],
    ["cut short", () => ca.cert + ca.cert.slice(0, 300), "Certificate 2"],
    ["beside its key", () => ca.cert + ca.key, "private key"],
  ])("one that is %s is refused", (_, pem, detail) => {
    const refusal = refusalOf(() => wrap("sh", "x", { caPem: pem() }));
    expect(refusal).toMatchObject({
      code: "invalid_request",
      cause: "bad_ca",
      detail: expect.stringContaining(detail),
    });
  });

  describeWith("shellcheck")("shellcheck", () => {
    it("passes the wrapper and the reporter inside it", async () => {
      const wrappers = [
        wrap("sh", "echo '$a' “b” \\", { caPem: ca.cert }),
        wrap("sh", "x", { id: "a", endpoint: "http://h" }),
      ];
      for (const input of wrappers.flatMap((text) => [text, /<<'END'\n([^]*?)^END$/m.exec(text)[1]])) {
        expect(await run("shellcheck", ["-"], { input })).toMatchObject({ stdout: "", code: 0 });
      }
    });
  });
});

for (const kind of [dashCurl, powershell]) {
  describeWith(kind.shell[0])(`any text, under ${kind.name}`, () => {
    it("reaches the machine unchanged, and a URL runs nothing", async () => {
      const copy = join(scratchFolder(), "copy");
      const first = kind.format === "sh" ? `cat "$0" >${copy}; exit` : `Copy-Item $PSCommandPath ${copy}; exit`;
      const text = scripts.join("").replaceAll("#>", "");
      const script = kind.format === "sh" ? `${first}\n${text}` : `${first}\n<#\n${text}#>\n`;
      const host = machine(kind);
      host.stub("curl", `echo '"outcome":'`);
      writeFileSync(host.path("canary"), "alive");
      // With no scheme this names no host, so PowerShell's tries end at once.
      const url = "';rm canary;'$(rm canary)’;rm canary;’\nEND\nrm canary\n";
      const noPauses = kind.format === "sh" ? "" : "function global:Start-Sleep {}\n";
      const userdata = wrap(kind.format, script, { endpoint: url });
      expect((await host.boot(noPauses + userdata).finished).code).toBe(0);
      expect(readFileSync(copy, "utf8").replace(/^\ufeff/, "")).toBe(script);
      expect(readFileSync(host.path("canary"), "utf8")).toBe("alive");
    });
  });
}
