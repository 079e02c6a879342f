import { gzipSync } from "node:zlib";
import { parse } from "yaml";
import { userdataFormats } from "../../src/userdata/wrap.js";
import { refusalOf, scripts, wrap } from "./wrapping.js";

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

describe("any text", () => {
  it("survives as a cloud-config, which holds only what YAML 1.1 may", () => {
    for (const script of scripts) {
      const document = wrap("cloud-config", script);
      expect(document).toMatch(/^#cloud-config\n[\t\n -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]*$/);
      expect(parse(document, { version: "1.1" })).toEqual({ runcmd: [wrap("sh", script)] });
    }
  });

  it("leaves the PowerShell wrapper in ASCII, and free of EC2's tags", () => {
    expect(wrap("powershell", `${scripts.join("")}<powershell></script>`)).not.toMatch(
      /[^\t\n -~]|<\/?(powershell|script)/,
    );
  });
});
