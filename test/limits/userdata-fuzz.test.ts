// Random userdata, checked and wrapped. A wrapper that lost some of its user's text would report a false success.
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { parseDocument } from "yaml";
import { describeWith } from "../support/programs.js";
import { fuzz, FUZZ_TIMEOUT_MS, SENTENCE, type Dice } from "./fuzz.js";
import { showOnFailure, useFuzzedServer } from "./fuzzed-server.js";
import { unpackSh, unwrapIgnition, unwrapSh, unwrapWindows, useMimeParser } from "./unwrap.js";
import { makeParameters, makeUserdata, PASSWORD } from "./userdata.js";

const MARK = "# Wrapped by waitcond.";
const MIME = /^(?:From |[\w-]+:)/;
/** A body with one of these headers must be taken for its kind. As a script it could succeed by doing nothing. */
const HEADERS = {
  "cloud-init":
    /^(?:#cloud-config|#cloud-boothook|#include|#part-handler|## template: jinja|Content-Type: multipart\/)/,
  ignition: /^\{\s*"ignition":/,
  powershell: /^(?:#ps1(?:_sysnative|_x86)?|rem cmd)\n/,
  "ec2-windows": /^(?:<powershell>|version: 1.1\ntasks:\n- task: )/,
};

/** Gives the text of a body after the changes that the manual promises: to its encoding, line ends and indent. */
function readAsSaved(body: Buffer): string {
  const bytes = body.toString("hex", 0, 2) === "1f8b" ? gunzipSync(body) : body;
  const text = new TextDecoder({ fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)]).decode(bytes);
  const lines = text.split(text.includes("\n") ? "\n" : "\r");
  const written = lines.filter((line) => line.trim() !== "");
  let indent = /^[ \t]*/.exec(written[0] ?? "")[0];
  while (!written.every((line) => line.startsWith(indent))) indent = indent.slice(0, -1);
  const dedent = (line: string) => (line.startsWith(indent) ? line.slice(indent.length) : line.replace(/^[ \t]+/, ""));
  return lines.slice(lines.indexOf(written[0])).map(dedent).join("\n");
}

const tidy = (text: string) => text.replace(/\r+\n/g, "\n").trim();
const assertSame = (found: string, theirs: string) => assert.equal(tidy(found), tidy(theirs));

/** Gives undefined for what only PyYAML reads. */
function readYaml(text: string) {
  const document = parseDocument(text.replace(/\r\n/g, "\n"), {
    schema: "failsafe",
    uniqueKeys: false,
    logLevel: "silent",
  });
  return document.errors.length > 0 ? undefined : (document.toJS({ maxAliasCount: -1 }) ?? {});
}

describeWith("python3")("userdata", () => {
  const { server, asAdmin } = useFuzzedServer();
  const splitMime = useMimeParser();

  /** Each of these checks that the user's text is whole, and gives the wrapper's own settings. */
  const checkers: Record<string, (wrapped: string, theirs: string, kind: string) => Promise<string> | string> = {
    sh(wrapped, theirs) {
      assertSame(unwrapSh(wrapped), theirs);
      return unpackSh(wrapped);
    },
    boothook(wrapped, theirs) {
      assertSame("", theirs);
      return unpackSh(wrapped);
    },
    async mime(wrapped, theirs) {
      const parts = await splitMime(wrapped);
      const [[type, ours]] = parts.splice(
        parts.findIndex(([, content]) => content.includes(MARK)),
        1,
      );
      assert.equal(type, "text/cloud-boothook");
      const listContent = (list: typeof parts) =>
        list.map(([type, content]) => [type, tidy(content)]).filter(([, content]) => content !== "");
      if (
        MIME.test(theirs.trimStart()) &&
        /^(?:mime-version:|content-type: *multipart\/)/im.test(theirs.split(/\n\r?\n/)[0])
      ) {
        assert.deepEqual(listContent(parts), listContent(await splitMime(theirs)));
      } else {
        // A script that does not begin with its #! line gets one.
        const content = parts.map(([, text]) => text).join("");
        const isAdded = parts[0]?.[0] === "text/x-shellscript" && !theirs.trimStart().startsWith("#!");
        assertSame(isAdded ? content.slice(content.indexOf("\n")) : content, theirs);
      }
      return unpackSh(ours);
    },
    "cloud-config"(wrapped, theirs, kind) {
      if (kind === "script") return checkers.sh(readYaml(wrapped).runcmd[0], theirs, kind);
      const config = readYaml(`${theirs.trimStart()}${theirs.endsWith("\n") ? "" : "\n"}`);
      if (config === undefined) return undefined;
      const {
        bootcmd: [ours, ...bootcmd],
        ...rest
      } = readYaml(wrapped);
      assert.deepEqual(
        { ...rest, bootcmd },
        { ...config, bootcmd: Array.isArray(config.bootcmd) ? config.bootcmd : [] },
      );
      return unpackSh(ours);
    },
    ignition(wrapped, theirs) {
      const { ignition, storage } = JSON.parse(wrapped);
      assertSame(unwrapIgnition(ignition.config.merge[0]), theirs);
      return unwrapIgnition(storage.files[0].contents);
    },
    powershell(wrapped, theirs) {
      const files = unwrapWindows(wrapped);
      assertSame(files["script1.ps1"] ?? files["script1.cmd"], theirs);
      return files["settings.json"];
    },
    "ec2-windows"(wrapped, theirs, kind) {
      if (kind === "powershell") return checkers.powershell(wrapped, theirs, kind);
      const findScript = (files: Record<string, string>, step: string) => {
        const [, number] = /\) run (\d+) @args/.exec(step);
        return files[`script${number}.ps1`] ?? files[`script${number}.cmd`];
      };
      if (/^<(powershell|script)>\n(?:@set|# Wrapped)/m.test(wrapped.replace(/<(powershell|script)>/g, "\n$&"))) {
        const files = unwrapWindows(wrapped);
        const restored = wrapped.replace(/\n(?:@set "WAITCOND|# Wrapped by)[^]*?\nexit \$LASTEXITCODE\n/g, (step) =>
          findScript(files, step),
        );
        const tidyTags = (text: string) => text.replace(/(<(?:powershell|script)>)\s+/g, "$1");
        assertSame(tidyTags(restored), tidyTags(theirs));
        return files["settings.json"];
      }
      const [config, found] = [theirs, wrapped].map(readYaml);
      if (config === undefined) return undefined;
      const listInputs = ({ tasks }) =>
        tasks.filter(({ task }) => /^executescript$/i.test(task)).flatMap(({ inputs }) => inputs);
      const files = unwrapWindows(listInputs(found)[0].content);
      for (const input of listInputs(found)) input.content = tidy(findScript(files, input.content));
      for (const input of listInputs(config)) input.content = tidy(input.content);
      assert.deepEqual(found, config);
      return files["settings.json"];
    },
  };

  async function tryUserdata(dice: Dice, handle) {
    const [body, query] = [makeUserdata(dice), makeParameters(dice)];
    // JSON cannot hold gzip's bytes, which matters only to a wrapping.
    if (query.get("encoding") === "gzip") query.delete("as");
    const sent = { method: "POST", path: `/v1/handles/${handle.name}/userdata?${query}`, body };
    const [wrapped, checked] = [await asAdmin(sent), await asAdmin({ ...sent, path: `/v1/userdata/check?${query}` })];
    return showOnFailure(sent, async () => {
      assert.equal(checked.outcome, wrapped.outcome, "the check and the wrapping disagree");
      if (wrapped.outcome !== "200") {
        const { code, cause, detail, hint } = wrapped.answer;
        assert.equal(checked.answer.detail, detail);
        assert.ok(!(detail + hint).includes(PASSWORD), "the refusal quotes the body");
        return cause ?? code;
      }
      const { kind, format, warnings } = checked.answer;
      for (const { detail } of warnings) assert.match(detail, SENTENCE);
      const theirs = readAsSaved(body);
      const [headerKind = kind] = Object.entries(HEADERS).find(([, header]) => header.test(theirs)) ?? [];
      assert.equal(kind, headerKind);

      const encoding = query.get("encoding")?.trim() ?? "";
      let bytes = query.get("as") === "json" ? Buffer.from(wrapped.answer.userdata) : wrapped.bytes;
      if (encoding.endsWith("base64")) bytes = Buffer.from(bytes.toString(), "base64");
      if (encoding.startsWith("gzip")) bytes = gunzipSync(bytes);
      const settings = await checkers[format](bytes.toString(), theirs, kind);
      if (settings === undefined) return "YAML that only the product read";
      assert.ok(settings.includes(handle.endpoint), "the wrapper does not name its handle");
      if (dice.chance(0.1)) assert.ok((await asAdmin(sent)).bytes.equals(wrapped.bytes), "the bytes are not stable");
      return `${kind} as ${format}`;
    });
  }

  it.each([
    ["a stray sign on each line", "a: b\n", "=\n", ""],
    ["closing brackets", "a: b\n", "]", ""],
    ["commas", "a: [", ",", "]"],
    ["empty maps", "a: [", "{},", "]"],
    ["bad escapes", 'a: "', "\\q", '"'],
  ])("that is YAML full of %s fits in a small heap", async (_, head, unit, tail) => {
    for (const characters of [70_000, 140_000, 260_000]) {
      const body = Buffer.from(`#cloud-config\n${head}${unit.repeat(characters / unit.length)}${tail}\n`);
      const { outcome } = await asAdmin({ method: "POST", path: "/v1/userdata/check", body });
      expect(["200", "invalid_request"]).toContain(outcome);
    }
  });

  it(
    "is refused with a reason, or wrapped as its own kind with all of its text",
    async () => {
      const handle = await server.create({ timeout: "7d" });
      const outcomes = await fuzz("Userdata", 100, (dice) => tryUserdata(dice, handle));
      const wrapped = ["script as sh", "cloud-init as mime", "cloud-init as cloud-config", "ignition as ignition"];
      const windows = ["powershell as powershell", "ec2-windows as ec2-windows"];
      expect(Object.keys(outcomes)).toEqual(
        expect.arrayContaining([...wrapped, ...windows, "invalid_yaml", "wrong_kind"]),
      );
      expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, failures: 0 });
    },
    FUZZ_TIMEOUT_MS,
  );
});
