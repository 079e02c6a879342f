// Wrapping never drops or changes a part, key or list entry. parsers.real.test.ts asks cloud-init's own parsers too.
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { parse } from "yaml";
import { splitMime } from "../../src/userdata/mime.js";
import { cloudConfigs, mimes } from "./samples.js";
import { scripts, wrap } from "./wrapping.js";

const OURS = expect.stringContaining("# Wrapped by waitcond.");

it("keeps a cloud-config's text as the first of two parts", async () => {
  for (const config of cloudConfigs.slice(0, 100)) {
    const parts = await splitMime(await wrap("mime", config));
    expect(parts.map(({ content }) => content.toString())).toEqual([config, OURS]);
  }
});

it("keeps every key, entry and scalar of a cloud-config in one document", async () => {
  for (const config of cloudConfigs) {
    const theirs = parse(config, { version: "1.1" });
    const wrapped = await wrap("cloud-config", config);
    expect(parse(wrapped, { version: "1.1" })).toEqual({ ...theirs, bootcmd: [OURS, ...(theirs.bootcmd ?? [])] });
  }
});

it("keeps comments, anchors, tags and the spelling of scalars in one document", async () => {
  const lines = [
    "# why",
    "a: &list [0644, 1e3, yes]  # as written",
    "b: *list",
    "c: !!binary aGk=",
    "d: |+",
    "  kept",
    "",
  ];
  const theirs = `${lines.slice(1).join("\n")}\n`;
  const wrapped = await wrap("cloud-config", `#cloud-config\n${lines[0]}\n${theirs}`);
  expect([wrapped.startsWith("#cloud-config\n# why\n"), wrapped.endsWith(theirs)]).toEqual([true, true]);
});

it("keeps every part of MIME, in order and with its headers", async () => {
  for (const { text, parts } of mimes) {
    const found = await splitMime(await wrap("mime", text));
    const contents = found.map(({ type, content }) =>
      (type.includes("gzip") ? gunzipSync(content) : content).toString(),
    );
    expect(contents).toEqual([...parts.map(({ content }) => content), OURS]);
    parts.forEach(({ header }, index) => expect(found[index].source).toContain(header.trim()));
  }
});

it("keeps an Ignition config's bytes, small or large", async () => {
  for (const [own, times] of fc.sample(fc.tuple(fc.jsonValue(), fc.constantFrom(1, 3000)), { seed: 12, numRuns: 30 })) {
    const config = `${JSON.stringify({ ignition: { version: "3.2.0" }, passwd: [own, "filler ".repeat(times)] }, null, 1)}\n`;
    const [{ source, compression }] = JSON.parse(await wrap("ignition", config)).ignition.config.merge;
    const bytes = Buffer.from(source.split(",")[1], "base64");
    expect((compression === "gzip" ? gunzipSync(bytes) : bytes).toString()).toBe(config);
  }
});

it("keeps any script as a runcmd entry, with only what YAML 1.1 may hold", async () => {
  for (const script of scripts) {
    const document = await wrap("cloud-config", `#!/bin/sh\n${script}`);
    expect(document).toMatch(/^#cloud-config\n[\t\n -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]*$/);
    const alone = (await wrap("sh", `#!/bin/sh\n${script}`)).replace("#!/bin/sh\n", "");
    expect(parse(document, { version: "1.1" })).toEqual({ runcmd: [`(\n${alone})\n`] });
  }
});
