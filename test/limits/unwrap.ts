// Takes the user's scripts out of wrapped userdata again, without running it and with none of the product's code.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";

const unpackBase64 = (text: string) => gunzipSync(Buffer.from(text, "base64")).toString();

/** Does what the wrapper's line of awk does. */
function unpackBase93(digits: string): string {
  const bytes: number[] = [];
  let state = 0;
  for (const code of Buffer.from(digits.replaceAll("\n", ""))) {
    state = state * 93 + code - 33 - Number(code > 123);
    if (state < 2_560_000) continue;
    bytes.push(state % 256);
    state = Math.floor(state / 256);
  }
  return gunzipSync(Buffer.from(bytes)).toString();
}

/** Gives the settings and the script of a wrapper in sh, as they stand once it has unpacked itself. */
export function unpackSh(wrapper: string): string {
  const start = wrapper.slice(wrapper.indexOf("\nset +aCefvx\n") + "\nset +aCefvx\n".length);
  if (start.startsWith("save_userdata")) return start;
  const [, end, packed] = /<<'(END|E D)'.*\n([^]*?)\n\1\n/.exec(start);
  return end === "END" ? unpackBase64(packed) : unpackBase93(packed);
}

export function unwrapSh(wrapper: string): string {
  const text = unpackSh(wrapper);
  const start = text.indexOf("\nprintf %s '") + "\nprintf %s '".length;
  let end = text.indexOf("'", start);
  while (text.startsWith("'\\''", end)) end = text.indexOf("'", end + 4);
  assert.ok(text.startsWith("' | save script\n", end), "the script's quotes end early");
  return text.slice(start, end).replaceAll("'\\''", "'");
}

/** Gives the files that a wrapper in PowerShell carries, by their names. */
export function unwrapWindows(wrapper: string): Record<string, string> {
  const installer = unpackBase64(/\$packed = '([^']+)'/.exec(wrapper)[1]);
  const files = installer.matchAll(/'([\w.]+)' = @'\n([^]*?)\n['\u2018-\u201b]@/g);
  return Object.fromEntries([...files].map(([, name, text]) => [name, decodeURIComponent(text)]));
}

export function unwrapIgnition({ source, compression }: { source: string; compression?: string }): string {
  const base64 = source.slice(source.indexOf(",") + 1);
  return compression === "gzip" ? unpackBase64(base64) : Buffer.from(base64, "base64").toString();
}

const LIST_PARTS = `
import email, json, sys
for line in sys.stdin:
    parts = email.message_from_bytes(json.loads(line).encode()).walk()
    leaves = [part for part in parts if part.get_content_maintype() != "multipart" and not part.is_multipart()]
    texts = [[part.get_content_type(), part.get_payload(decode=True).decode(errors="replace")] for part in leaves]
    print(json.dumps(texts), flush=True)
`;

/** Splits MIME with Python's parser, which is the one that cloud-init uses. */
export function useMimeParser() {
  let python: ReturnType<typeof spawn>;
  let answers: AsyncIterator<string>;
  beforeAll(() => {
    python = spawn("python3", ["-X", "utf8", "-c", LIST_PARTS], { stdio: ["pipe", "pipe", "inherit"] });
    answers = createInterface(python.stdout)[Symbol.asyncIterator]();
  });
  afterAll(() => void python.stdin.end());
  return async (mime: string): Promise<[type: string, content: string][]> => {
    python.stdin.write(`${JSON.stringify(mime)}\n`);
    return JSON.parse((await answers.next()).value);
  };
}
