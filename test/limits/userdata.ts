// Userdata of every kind, as people save it, and most of it a little broken. None of it is ever run.
import { gzipSync } from "node:zlib";
import { userdataEncodings, userdataFormats } from "../../src/userdata/vocabulary.js";
import { utf16be, utf16le } from "../signals/support.js";
import { cloudConfigs, mimes } from "../userdata/samples.js";
import { AWKWARD, type Dice } from "./fuzz.js";

/** It stands in every body, and may stand in no refusal. */
export const PASSWORD = "hunter2-Zq7";

const PIECES = [
  ...["\n", "\r\n", "\r", "\n\n", "\t", "  ", "#", "#!", "- ", ": ", "|", ">-", "&a ", "*a", "<<: ", "!!str ", "? "],
  ...["{", "}", "[", "]", ",", "\n---\n", "\n...\n", "\nEND\n", "\nE D\n", "<<END\n", "\n'@\n", "’@", "%41", "\\\n"],
  ...["#cloud-config\n", "#ps1\n", "\nbootcmd:\n", "\nbootcmd: [a]\n", "{% if a %}", "\nexec >/var/log/a\n"],
  ...["<powershell>", "</powershell>", "<script>", "</script>", "<persist>true</persist>", "[".repeat(3000)],
  ...["\n--=outer=\n", "\n--=outer=--\n", "--", "\nContent-Type: message/rfc822\n", "; boundary=", "=\n", "=E9"],
  ...["\nContent-Transfer-Encoding: quoted-printable\n", "\nContent-Transfer-Encoding: base64\n", "\nFrom a\n"],
  ...AWKWARD,
];

const COMMANDS = [
  `login --password ${PASSWORD}`,
  "set -e",
  "echo 'Grüße' \"$HOME\" | tee -a /etc/motd",
  "cat >/etc/app.conf <<'END'\nusers: 100%\nEND",
  "# a comment",
  "",
  "exec > >(tee /var/log/boot.log) 2>&1",
  "(sleep 5; true) &",
];

const STATEMENTS = [`$password = '${PASSWORD}'`, "Write-Host 'Grüße'", "$a = @'\n100%\n'@", "# a comment", "exit 3010"];

function makeText(dice: Dice): string {
  const { pick, some, chance, below } = dice;
  // Enough text that does not pack well takes a wrapper past the size at which it travels packed.
  const filler = () => (chance(0.05) ? some(1500, () => `echo ${below(1e9).toString(36)}`) : []);
  const join = (lines: readonly string[]) => [lines[0], ...some(4, () => pick(lines)), ...filler(), ""].join("\n");
  const [sh, powershell] = [() => join(COMMANDS), () => join(STATEMENTS)];
  const batch = () => join([`set PASSWORD=${PASSWORD}`, "echo 100%% & ver", ":label"]);
  const task = () => {
    const [type, script] = chance(0.7) ? ["powershell", powershell()] : ["batch", batch()];
    const content = chance(0.7) ? `|-\n${script.replace(/^(?=.)/gm, "      ")}` : `${JSON.stringify(script)}\n`;
    return `- task: executeScript\n  inputs:\n  - frequency: once\n    type: ${type}\n    content: ${content}`;
  };
  const ignition = () => ({
    ignition: { version: pick(["3.0.0", "3.4.0", "2.2.0"]) },
    systemd: { units: [{ name: "app.service", enabled: true, contents: sh() }] },
  });
  return pick([
    () =>
      pick(["#!/bin/sh\n", "#!/usr/bin/env bash\n", "# first\n#!/bin/bash -e\n", "#!/usr/bin/python3\n", ""]) + sh(),
    () => `${pick(cloudConfigs)}# ${PASSWORD}\n`,
    () => `#cloud-config\npassword: &a ${PASSWORD}\nbootcmd:\n  - [echo, *a]\nruncmd:\n  - ${JSON.stringify(sh())}\n`,
    () => pick(mimes).text,
    () => pick(["#cloud-boothook\n", "## template: jinja\n#!/bin/sh\n", "#include\n", "#part-handler\n"]) + sh(),
    () => `#cloud-config-archive\n- type: text/x-shellscript\n  content: ${JSON.stringify(sh())}\n`,
    () => JSON.stringify(ignition(), null, pick([0, 2])),
    () => pick(["#ps1\n", "#ps1_sysnative\n", "#ps1_x86\n", ""]) + powershell(),
    () => `rem cmd\n${batch()}`,
    () =>
      `<powershell>\n${powershell()}</powershell>\n${pick(["", `<script>${batch()}</script>`, "<persist>true</persist>"])}`,
    () => `version: 1.1\ntasks:\n${task()}${some(2, task).join("")}- task: startSsm\n`,
    () =>
      pick([
        "",
        "variant: fcos\nversion: 1.5.0\n",
        `[settings]\nkey = "${PASSWORD}"\n`,
        btoa(`#!/bin/sh\n${PASSWORD}`),
      ]),
  ])();
}

export function makeUserdata(dice: Dice): Buffer {
  const { chance, pick, mutate } = dice;
  const spoil = (bytes: Buffer, odds: number): Buffer => (chance(odds) ? spoil(mutate(bytes, PIECES), odds) : bytes);
  const text = spoil(Buffer.from(makeText(dice)), 0.55).toString();
  const saved = chance(0.75)
    ? Buffer.from(text)
    : pick([
        () => Buffer.from(text.replaceAll("\n", "\r\n")),
        () => Buffer.from(`\n${text.replaceAll("\n", "\n    ").replace(/^/, "    ")}`),
        () => Buffer.from(`\ufeff${text}`),
        () => pick([utf16le, utf16be])(`\ufeff${text}`),
        () => Buffer.from(text, "latin1"),
        () => gzipSync(text),
        () => (chance(0.1) ? gzipSync(text + pick(PIECES).slice(0, 9).repeat(120_000)) : gzipSync(text)),
      ])();
  return spoil(saved, 0.03);
}

export function makeParameters({ chance, pick }: Dice): URLSearchParams {
  const choices: [name: string, odds: number, values: readonly string[]][] = [
    ["format", 0.4, [...userdataFormats, "cloud-config", "cloud-config", "mime", "ec2-windows"]],
    ["encoding", 0.3, userdataEncodings],
    ["as", 0.5, ["json"]],
    ["id", 0.1, ["web-1", "é'$(x)"]],
    ["ready", 0.1, ["tcp:80", "unit:app", "http://localhost/a?b='", `cmd:test ${pick(AWKWARD).slice(0, 300)}`]],
    ["ready_timeout", 0.05, ["1", "10m"]],
    ["ignore", 0.05, ["cc_ntp", "scripts-vendor,ntp"]],
    ["logs", 0.1, ["live", "keep", "failure", "none"]],
    ["proxy", 0.05, ["none", "http://a%27:b%FF@proxy.test"]],
    ["ca", 0.005, ["-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"]],
  ];
  const given = choices.filter(([, odds]) => chance(odds));
  return new URLSearchParams(
    given.map(([name, , values]) => [name, pick(chance(0.03) ? AWKWARD : values).slice(0, 300)]),
  );
}
