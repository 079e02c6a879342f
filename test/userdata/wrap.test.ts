import { gunzipSync, gzipSync } from "node:zlib";
import { readReadyCheck } from "../../src/userdata/ready.js";
import { findOutputFile, findRebootDelay } from "../../src/userdata/shell-script.js";
import { projectText } from "../support/files.js";
import { mimeOf, refusalOf, wrap, wrapFully } from "./wrapping.js";

const SAMPLES = {
  script: "#!/bin/bash -e\necho é\n",
  "cloud-config": "#cloud-config\nruncmd:\n  - echo é\n",
  jinja: "## template: jinja\n#cloud-config\nhostname: {{ v1.instance_id }}\n",
  ignition: '{\n  "ignition": { "version": "3.3.0" }\n}\n',
  powershell: "#ps1_sysnative\necho é\n",
  ec2: "<powershell>\necho é\n</powershell>\n",
};

describe.each(Object.entries(SAMPLES))("%s", (_, clean) => {
  const crlf = clean.replaceAll("\n", "\r\n");

  it.each([
    ["CRLF", crlf],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${crlf}`],
    ["UTF-16LE", Buffer.from(`\ufeff${crlf}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\ufeff${crlf}`, "utf16le").swap16()],
    ["blank lines first, and no last line end", `\n \n${clean.trim()}`],
    ["an indent", clean.replace(/^/gm, "\t ")],
  ])("gives the same bytes when saved with %s", async (_, saved) => {
    expect(await wrap(undefined, saved)).toBe(await wrap(undefined, clean));
  });

  it("is refused once it is wrapped", async () => {
    expect(await refusalOf(wrap(undefined, await wrap(undefined, clean)))).toMatchObject({ cause: "already_wrapped" });
  });

  it("has the same text in every encoding", async () => {
    const encoded = async (encoding?: string) => (await wrapFully(clean, { encoding })).userdata;
    const plain = await encoded();
    expect(gunzipSync(await encoded("gzip"))).toEqual(plain);
    expect(Buffer.from((await encoded("base64")).toString(), "base64")).toEqual(plain);
    expect(gunzipSync(Buffer.from((await encoded("gzip+base64")).toString(), "base64"))).toEqual(plain);
  });
});

it("gives gzip no time stamp", async () => {
  expect((await wrapFully("true", { encoding: "gzip" })).userdata.readUInt32LE(4)).toBe(0);
});

it.each([
  ["cloud-config", SAMPLES.script],
  ["cloud-config", SAMPLES["cloud-config"]],
  ["boothook", ""],
])("refuses its own answer in the format %s, alone or as a part", async (format, body) => {
  const wrapped = await wrap(format, body);
  for (const again of [wrapped, mimeOf(["text/plain", wrapped])])
    expect(await refusalOf(wrap(undefined, again))).toMatchObject({ cause: "already_wrapped" });
});

it.each([
  ["gzip of a script", gzipSync(SAMPLES.script), undefined, "cloud-init", "mime"],
  ["gzip of MIME", gzipSync(mimeOf(["text/x-shellscript", SAMPLES.script])), undefined, "cloud-init", "mime"],
  ["an archive", "#cloud-config-archive\n- content: '#!/bin/sh'\n", undefined, "cloud-init", "mime"],
  ["a boothook", "#cloud-boothook\necho a\n", undefined, "cloud-init", "mime"],
  ["a header in capitals", "#Cloud-Config \npackages: [a]\n", undefined, "cloud-init", "mime"],
  ["an empty cloud-config", "#cloud-config\n", "cloud-config", "cloud-init", "cloud-config"],
  ["a script as MIME", "echo a", "mime", "script", "mime"],
  ["Python", "#!/usr/bin/env python3\nimport os\n", undefined, "script", "sh"],
  ["PowerShell for Linux", "#!/usr/bin/env pwsh\nWrite-Output a\n", undefined, "script", "sh"],
  ["PowerShell that is named so", "$a = 1\nWrite-Output $a\n", "powershell", "powershell", "powershell"],
  ["a command after a setting", "A=1\nDEBIAN_FRONTEND=noninteractive apt-get install a\n", undefined, "script", "sh"],
  ["a command with a dash", "update-alternatives --auto vi\n", undefined, "script", "sh"],
  ["a test in brackets", "[ -e a ] || touch a\n", undefined, "script", "sh"],
  ["a block in braces", "{\n  echo a\n} >b\n", undefined, "script", "sh"],
  ["a comment about cloud-init", "# cloud-init\necho a\n", undefined, "script", "sh"],
  ["a script that writes a cloud-config", "cat >a <<END\n#cloud-config\nruncmd: []\nEND\n", undefined, "script", "sh"],
  ["a script that writes EC2's tags", "cat >a <<END\n<powershell>\n</powershell>\nEND\n", undefined, "script", "sh"],
  ["a script that writes a web page", "echo '<p>\n<script>\n</script>' >a\n", undefined, "script", "sh"],
  ["PowerShell that writes a web page", "@'\n<script>\n</script>\n'@ >a\n", "powershell", "powershell", "powershell"],
  ["indented tags", "  <powershell>\n@'\na\n'@\n  </powershell>\n", undefined, "ec2-windows", "ec2-windows"],
  [
    "a cloud-config inside braces",
    "#!/bin/sh\n{\ncat <<E\n#cloud-config\nruncmd: []\nE\n} >a\n",
    undefined,
    "script",
    "sh",
  ],
  ["a setting after a command", "A_B=c apt-get upgrade\nexport D=1\n", undefined, "script", "sh"],
  ["a block of text below its key", "#cloud-config\na:\n- b:\n  |\n    c\n", undefined, "cloud-init", "mime"],
  ["a script that sends mail", "cat >a <<END\nMIME-Version: 1.0\nEND\n", undefined, "script", "sh"],
])("takes %s", async (_, body, format, kind, answered) => {
  expect(await wrapFully(body, { format })).toMatchObject({ kind, format: answered });
});

it.each([
  ["blanks", "\ufeff \r\n", undefined, "empty_script", ""],
  ["Latin-1", Buffer.from("echo é\n", "latin1"), undefined, "not_text", "UTF-8"],
  ["UTF-16 without a mark", Buffer.from("echo a", "utf16le"), undefined, "not_text", "NUL"],
  ["gzip that is cut short", gzipSync(SAMPLES.script).subarray(0, 20), undefined, "not_text", "gzip"],
  ["a cloud-config as sh", SAMPLES["cloud-config"], "sh", "wrong_kind", "cloud-init"],
  ["gzip as sh", gzipSync(SAMPLES.script), "sh", "wrong_kind", "gzip"],
  ["PowerShell as sh", SAMPLES.powershell, "sh", "wrong_kind", "PowerShell"],
  ["sh as PowerShell", SAMPLES.script, "powershell", "wrong_kind", "a script"],
  ["a template as one document", SAMPLES.jinja, "cloud-config", "wrong_kind", "cloud-config"],
  ["a body for a boothook", SAMPLES.script, "boothook", "wrong_kind", "boothook"],
  ["a bootcmd that is shared", "#cloud-config\nbootcmd: &a [b]\nruncmd: *a\n", "cloud-config", "wrong_kind", "bootcmd"],
  ["PowerShell with no header", "$ErrorActionPreference = 'Stop'\nmkdir a\n", undefined, "wrong_kind", "PowerShell"],
  ["a cmdlet with no header", "# IIS\nInstall-WindowsFeature Web-Server\n", undefined, "wrong_kind", "PowerShell"],
  ["batch with no header", "@echo off\nmkdir a\n", undefined, "wrong_kind", "batch"],
  ["base64 in lines", `${btoa(SAMPLES.jinja).replace(/.{20}/g, "$&\n")}\n`, undefined, "base64", ""],
  ["base64 of gzip", gzipSync(SAMPLES.script).toString("base64"), undefined, "base64", ""],
  ["a header on line 3", "\n# web\n#cloud-config\npackages: [a]\n", undefined, "misplaced_header", "line 3"],
  ["a header below #!", "#!/bin/sh\n#cloud-config\npackages: [a]\n", undefined, "misplaced_header", "line 2"],
  ["a misspelt header", "#cloud_config\npackages: [a]\n", undefined, "misplaced_header", "misspelt"],
  ["a header with no #", "cloud-config\npackages: [a]\n", undefined, "misplaced_header", "misspelt"],
  ["no header", "packages: [a]\n", undefined, "misplaced_header", "no header"],
  ["a misspelt template", "##template: jinja\n#cloud-config\nfqdn: a\n", undefined, "misplaced_header", "line 1"],
  ["a template with no header", "## template: jinja\nfqdn: a\n", undefined, "misplaced_header", "line 2"],
  ["a part with no header", mimeOf(["text/plain", "runcmd: [a]\n"]), undefined, "misplaced_header", "Part 1"],
  ["a tab", "\n#cloud-config\nruncmd:\n\t- a\n", undefined, "invalid_yaml", "line 4, column 1"],
  ["an open quote", '#cloud-config\nruncmd:\n  - "echo a\n', undefined, "invalid_yaml", "line 3, column 5"],
  ["an unrendered variable", "#cloud-config\nhostname: {{ name }}\n", undefined, "invalid_yaml", "{{"],
  ["a script under the header", "#cloud-config\napt-get update\n", undefined, "invalid_yaml", "map"],
  ["an archive that is no list", "#cloud-config-archive\na: b\n", undefined, "invalid_yaml", "list"],
  [
    "a broken part",
    mimeOf(["text/plain", "#!/bin/sh"], ["text/cloud-config", "a: ["]),
    undefined,
    "invalid_yaml",
    "Part 2",
  ],
  ["MIME with no part", mimeOf(["text/plain", "a"]).replaceAll("--B", "--C"), undefined, "unsupported_kind", "no part"],
  ["MIME for Windows", mimeOf(["text/x-shellscript", SAMPLES.powershell]), undefined, "unsupported_kind", "cloudbase"],
  ["a cloud-config in Markdown", "```yaml\n#cloud-config\nhostname: a\n```\n", undefined, "misplaced_header", "line 2"],
  ["a script in Markdown", "```sh\necho a\n```\n", undefined, "unsupported_kind", "Markdown"],
  ["Ignition below a comment", `// web\n${SAMPLES.ignition}`, undefined, "unsupported_kind", "Ignition"],
  ["settings on one line", "type=dhcp-client;hostname=fw1;", undefined, "unsupported_kind", "no command"],
  ["a cmdlet in brackets", "if (Test-Path a) { del a }\n", undefined, "wrong_kind", "PowerShell"],
  ["TOML", '[settings.kubernetes]\nname = "a"\n', undefined, "unsupported_kind", "TOML"],
  ["other JSON", '{"name": "a"}', undefined, "unsupported_kind", "JSON"],
  ["other YAML", "---\napiVersion: v1\nkind: NodeConfig\n", undefined, "unsupported_kind", "YAML"],
  ["YAML with a no-break space", "apiVersion:\u00a0v1\nkind: a\n", undefined, "unsupported_kind", "YAML"],
  ["YAML with a tab", "apiVersion:\tv1\nkind: a\n", undefined, "unsupported_kind", "YAML"],
  ["a bare cloud-config with a no-break space", "hostname:\u00a0a\n", undefined, "misplaced_header", "no header"],
  ["XML", '<?xml version="1.0"?>\n<unattend/>\n', undefined, "unsupported_kind", "XML"],
  ["iPXE", "#!ipxe\nchain a\n", undefined, "unsupported_kind", "iPXE"],
  ["comments alone", "# nothing yet\n", undefined, "unsupported_kind", "no command"],
  ["settings in quotes", 'export A="b c"\nvm.name=d\n', undefined, "unsupported_kind", "no command"],
  ["Ignition's spec 2", '{"ignition": {"version": "2.3.0"}}', undefined, "unsupported_kind", "spec 3"],
  ["broken Ignition", '{"ignition": {\n"version": "3.3.0",}}', undefined, "unsupported_kind", "line 2"],
])("refuses %s", async (_, body, format, cause, words) => {
  const detail = expect.stringContaining(words);
  expect(await refusalOf(wrap(format, body))).toMatchObject({ code: "invalid_request", cause, detail });
});

it("quotes none of a broken cloud-config, which may hold secrets", async () => {
  const refusal = await refusalOf(wrap(undefined, "#cloud-config\npassword: hunter2: !hunter2\n"));
  expect(refusal.cause).toBe("invalid_yaml");
  expect(JSON.stringify(refusal)).not.toContain("hunter2");
});

it("refuses gzip that unpacks to over 1 MiB", async () => {
  expect(await refusalOf(wrap(undefined, gzipSync("a".repeat(2 ** 20 + 1))))).toMatchObject({ code: "too_large" });
});

it.each([
  ["#!/bin/bash\nset -euo pipefail\na\nb\n", []],
  ["#!/usr/bin/env -S bash -e\na\nb\n", []],
  ["#!/bin/sh\nset -x -o errexit\na\nb\n", []],
  ["#!/bin/sh\nA=1\na &&\n  b 'c; d' |\n  e <<END\nf\nEND\n", []],
  ["#!/usr/bin/python3\na()\nb()\n", []],
  ["#!/bin/sh\n# set -e\na; b\n", ["no_errexit"]],
  ["#!/bin/sh -e\ncurl -w '%{http_code}' a\n", []],
  ["#!/bin/sh -e\necho ${var.name}\n", ["unrendered_template"]],
  ['#!/bin/sh -e\nexec >"$(mktemp)" 2>&1\n', ["output_redirected"]],
  ["#cloud-config\nruncmd: [set -e, a, b]\n", []],
  ["#cloud-config\nruncmd:\n- [sh, -c, 'a; b']\n", []],
  ["#cloud-config\nruncmd:\n- |\n  a\n  b\n", ["no_errexit"]],
  ["#cloud-config\nusers:\n- name: a\n  name: b\n", ["duplicate_key"]],
  ["#cloud-config\n## template: jinja\nfqdn: a{{ b }}\n", ["unrendered_template"]],
  ["## template: jinja\n#cloud-config\n{% if a %}\nb: c\n{% endif %}\n", []],
  ["# !/bin/bash -e\na\nb\n", ["misplaced_shebang"]],
  [mimeOf(["text/x-sh", "#!/bin/sh\n"], ["text/plain", "apt-get update\n"]), ["unhandled_part", "unhandled_part"]],
  [mimeOf(["application/node.eks.aws", "a: b\n"], ["text/plain", ""]), []],
  [mimeOf(["text/part-handler", "pass\n"], ["text/x-own", "a\n"]), []],
  ["#include\nhttps://example.test/a\n", ["include_can_abort"]],
  [mimeOf(["text/x-shellscript", "#!/bin/sh\na\nb\n"]), ["no_errexit"]],
])("warns of %j: %j", async (body, codes) => {
  expect((await wrapFully(body)).codes).toEqual(codes);
});

describe("the size", () => {
  /** The first 12 KB of a script of this project, which is dense as boot scripts go. */
  const ordinary = projectText("test/peers/heat/heat-peer").slice(0, 12 * 1024);
  const ready = ["tcp:80", "http://localhost/health"].map(readReadyCheck);

  it.each(["sh", "cloud-config"])("lets a script of 12 KB fit as %s, with ready checks", async (format) => {
    const { userdata, codes } = await wrapFully(ordinary, { format, ready });
    expect(userdata.length).toBeLessThanOrEqual(16_384);
    expect(codes).not.toContain("large");
  });

  it("leaves a small script readable", async () => {
    expect(await wrap("sh", "#!/bin/sh\necho readable\n")).toContain("echo readable");
  });

  it("is warned of past 16,384 bytes, with what gzip makes of it", async () => {
    const config = `#cloud-config\nbootcmd:\n${"  - echo one more line\n".repeat(500)}`;
    const packed = await wrapFully(config, { encoding: "gzip" });
    expect(packed.codes).toEqual([]);
    expect((await wrapFully(config)).warnings).toEqual([
      {
        code: "large",
        detail: expect.stringContaining(`With gzip it is ${packed.userdata.length.toLocaleString("en")} bytes`),
      },
    ]);
  });
});

it("keeps our part in 7-bit lines that MIME takes as they are, whatever the parameters", async () => {
  const ready = [`cmd:echo 'é\n${"'".repeat(900)}`, `cmd:echo ${"'".repeat(900)}`].map(readReadyCheck);
  expect(await wrap("boothook", "", { ready })).toMatch(/^#cloud-boothook\n#!\/bin\/sh\n([ -~]{0,998}\n)*$/);
});

it("puts our part before a boothook that calls a helper, and otherwise last", async () => {
  const ourPlace = async (line: string) =>
    (await wrap("mime", `#cloud-boothook\n${line}\n`)).split("\n--").findIndex((part) => part.includes("filename"));
  expect([await ourPlace("waitcond-stage a"), await ourPlace("echo a")]).toEqual([1, 2]);
});

it.each([
  ["exec > >(tee /var/log/user-data.log|logger -t user-data -s 2>/dev/console) 2>&1", "/var/log/user-data.log"],
  ["exec &>>/var/log/a.log", "/var/log/a.log"],
  ['LOG=/var/log/a.log\nexec 1>"${LOG}" 2>&1', "/var/log/a.log"],
  ['exec > >(tee -a "$HOME/a") 2>&1', null],
  ["exec 2>&1", null],
  ["exec 9>/run/lock/a", null],
  ["exec nginx >/var/log/a", null],
  ["exec > >(logger) 2>&1", "unknown"],
])("finds the output of %j in %j", (script, file) => {
  expect(findOutputFile(script)).toBe(file);
});

it.each([
  ["(sleep 5; reboot) &", 10],
  ["nohup sh -c 'sleep 1m && shutdown -r now' >/dev/null 2>&1 &", 65],
  ["systemd-run --on-active=30 systemctl reboot", 35],
  ["sleep 5 && reboot 2>&1", 0],
  ["(sleep 3600; reboot) &", 0],
])("waits after %j for %i s", (script, seconds) => {
  expect(findRebootDelay(script)).toBe(seconds);
});

it.each([
  ["cmd:PASSWORD=a /usr/bin/psql -c b", "cmd:psql"],
  ["cmd:PASSWORD='a b' psql", "a command"],
  ["https://user:secret@db.test:8443/a?key=secret", "https://db.test:8443"],
  ["TCP: [::1]:80", "tcp:[::1]:80"],
])("names the check %j as %j", (check, name) => {
  expect(readReadyCheck(check).name).toBe(name);
});
