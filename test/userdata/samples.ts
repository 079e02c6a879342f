// Seeded samples of userdata in many shapes, for the tests that wrapping changes none of it.
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { stringify } from "yaml";

const awkward = fc.constantFrom(
  ...["'", '"', ": ", " #", "- ", "\n", "\n\n", "--B", "é", "😀", "0644", "yes", "~", "[", "%", "="],
);
const text = fc
  .array(fc.oneof(awkward, fc.string({ maxLength: 6 })), { maxLength: 5 })
  .map((pieces) => pieces.join(""));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    text,
    fc.integer(),
    fc.boolean(),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("map"),
  ),
  map: fc.dictionary(fc.constantFrom("path", "content", "bootcmd", "a b"), tie("value"), { maxKeys: 3 }),
}));
const commands = fc.array(fc.oneof(text, fc.array(text, { maxLength: 3 })), { maxLength: 3 });

const config = fc.record(
  { write_files: value, bootcmd: fc.option(commands), runcmd: commands, users: value, "x-own": value },
  { requiredKeys: [] },
);

const style = fc.record({
  indent: fc.integer({ min: 2, max: 5 }),
  indentSeq: fc.boolean(),
  collectionStyle: fc.constantFrom("any", "any", "flow"),
  defaultStringType: fc.constantFrom("QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_LITERAL"),
  nullStr: fc.constantFrom("", "null", "~"),
  directives: fc.boolean(),
  margin: fc.constantFrom("", "  "),
  comment: fc.constantFrom("", "# bootcmd: [a]\n", "\n"),
});

const cloudConfig = fc.tuple(config, style).map(([keys, { margin, comment, directives, ...options }]) => {
  const isFlow = options.collectionStyle === "flow";
  const yaml = stringify(keys, {
    ...options,
    defaultKeyType: "PLAIN",
    nullStr: isFlow ? "null" : options.nullStr,
    aliasDuplicateObjects: false,
  });
  return `#cloud-config\n${directives ? "---\n" : ""}${comment}${yaml.replace(/^(?=.)/gm, margin)}`;
});

export const cloudConfigs = fc.sample(cloudConfig, { seed: 12, numRuns: 200 });

const part = fc.record({
  typed: fc.oneof(
    cloudConfig.map((content) => ["text/cloud-config", content]),
    text.map((lines) => ["text/x-shellscript", `#!/bin/sh\n${lines}`]),
    text.map((lines) => ["text/plain", `#cloud-boothook\r\n${lines}\r\n`]),
    text.map((lines) => ["application/node.eks.aws", `a${lines}`]),
  ),
  encoding: fc.constantFrom("none", "base64", "gzip"),
  header: fc.constantFrom(
    "",
    'Content-Disposition: attachment; filename="a b.sh"\n',
    "Merge-Type: list(append)+dict()\n",
  ),
  isNested: fc.boolean(),
  // As people write it by hand, and as cloud-init takes it.
  lacksBlankLine: fc.boolean(),
});

const mime = fc
  .tuple(fc.array(part, { minLength: 1, maxLength: 4 }), fc.constantFrom("\n", "\r\n"))
  .map(([parts, end]) => {
    const lines = (structure: string) => structure.replaceAll("\n", end);
    const sources = parts.map(({ typed: [type, content], encoding, header, isNested, lacksBlankLine }, index) => {
      const bytes = encoding === "gzip" ? gzipSync(content) : Buffer.from(content);
      const head = `Content-Type: ${encoding === "gzip" ? "application/x-gzip" : type}\n${header}`;
      const source =
        encoding === "none"
          ? lines(lacksBlankLine && /^#[!c][^\n:]*\n/.test(content) ? head : `${head}\n`) + content
          : lines(`${head}Content-Transfer-Encoding: base64\n\n${bytes.toString("base64")}`);
      const inner = `inner-${index}`;
      return isNested
        ? lines(`Content-Type: multipart/mixed; boundary=${inner}\n\n--${inner}\n`) + source + lines(`\n--${inner}--\n`)
        : source;
    });
    const head = lines('Content-Type: multipart/mixed; boundary="=outer="\nMIME-Version: 1.0\n');
    const body = sources.map((source) => lines("--=outer=\n") + source + end).join("");
    return {
      text: `${head}${parts[0].lacksBlankLine ? "" : lines("\nA preamble\n")}${body}--=outer=--${end}`,
      parts: parts.map(({ typed: [, content], encoding, header }) => ({ content, encoding, header })),
    };
  });

export const mimes = fc.sample(mime, { seed: 12, numRuns: 200 });
