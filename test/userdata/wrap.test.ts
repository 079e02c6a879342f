import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parse } from "yaml";
import { userdataFormats, wrapUserdata } from "../../src/userdata/wrap.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { certify } from "../support/certificates.js";
import { dashCurl, machine, powershell } from "./machine.js";

const token = `eyJhbGci${"x".repeat(292)}`;
const endpoint = `https://${"h".repeat(100)}.test/signal/${"i".repeat(36)}`;
const wrap = (format, script: string | Buffer, more = {}) =>
  wrapUserdata({ format, script: Buffer.from(script), endpoint, token, id: null, caPem: null, ...more });

function refusalOf(attempt: () => unknown) {
  try {
    attempt();
  } catch (error) {
    return error.problem;
  }
}

describe.each(userdataFormats)("a script for %s", (format) => {
  const clean = "#!/usr/bin/env pwsh\necho é\n";
  const crlf = clean.replaceAll("\n", "\r\n");

  it.each([
    ["CRLF", crlf],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${crlf}`],
    ["UTF-16LE", Buffer.from(`\ufeff${crlf}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\ufeff${crlf}`, "utf16le").swap16()],
    ["blanks before the #! line, and no last line end", `\n  ${clean.trim()}`],
  ])("gives the same bytes when saved with %s", (_, saved) => {
    expect(wrap(format, saved)).toBe(wrap(format, clean));
  });

  it.each([
    ["blank", "\ufeff \r\n", "empty_script"],
    ["Latin-1", Buffer.from("echo é\n", "latin1"), "not_text"],
    ["UTF-16 without a mark", Buffer.from("echo a", "utf16le"), "not_text"],
    ["gzipped", gzipSync("echo a"), "not_text"],
    ["a cloud-config", "#cloud-config\npackages: [nginx]", "wrong_kind"],
    ["an include file", "#include\nhttps://example.test/a", "wrong_kind"],
    ["a MIME archive", "Content-Type: multipart/mixed; boundary=a\n", "wrong_kind"],
    ["a batch file", "rem cmd\r\necho a", "wrong_kind"],
    ["in EC2's tags", "<powershell>\necho a\n</powershell>", "wrong_kind"],
    ["in the other language", format === "powershell" ? "#!/bin/bash\necho a" : "#ps1_sysnative\necho a", "wrong_kind"],
    ["wrapped already", wrap(format === "powershell" ? format : "sh", "echo a"), "already_wrapped"],
  ])("is refused when it is %s", (_, script, cause) => {
    expect(refusalOf(() => wrap(format, script))).toMatchObject({ code: "invalid_request", cause });
  });
});

it.each(["$Host.SetShouldExit(1)", "[System.Environment]::Exit(1)"])("refuses PowerShell that calls %s", (call) => {
  const refusal = refusalOf(() => wrap("powershell", `# Not ${call}\n${call}`));
  expect(refusal).toMatchObject({ cause: "hidden_exit", detail: expect.stringContaining("Line 2") });
});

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

describe("any text", () => {
  const awkward = [
    "'",
    '"',
    "'@",
    "\n'@",
    "\nEND\n",
    "\n",
    "\\",
    "$(",
    "`",
    "%41",
    "’",
    "\t",
    " ",
    "\r.",
    "\x1b",
    "\x85",
    "\u2028",
  ];
  const piece = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: "binary", maxLength: 3 }));
  const scripts = fc
    .sample(fc.array(piece, { maxLength: 12 }), { seed: 7, numRuns: 200 })
    .map((pieces) => `x${pieces.join("").replace(/\0|\r(?=\n)/g, "")}x\n`);

  it("survives as a cloud-config, which holds only what YAML 1.1 may", () => {
    for (const script of scripts) {
      const document = wrap("cloud-config", script);
      expect(document).toMatch(/^#cloud-config\n[\t\n -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]*$/);
      expect(parse(document, { version: "1.1" })).toEqual({ runcmd: [wrap("sh", script)] });
    }
  });

  for (const kind of [dashCurl, powershell]) {
    describeWith(kind.shell[0])(`under ${kind.name}`, () => {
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

  it("leaves the PowerShell wrapper in ASCII, and free of EC2's tags", () => {
    expect(wrap("powershell", `${scripts.join("")}<powershell></script>`)).not.toMatch(
      /[^\t\n -~]|<\/?(powershell|script)/,
    );
  });
});
