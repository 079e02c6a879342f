import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { problem } from "../../src/problems/problem.js";
import { makeExcerpt } from "../../src/signals/excerpt.js";
import { readSignal } from "../../src/signals/read.js";
import { failureOf, multipart, part, read, request, signalOf, utf16be, utf16le, verdictOf } from "./support.js";

const seed = Number(process.env.SEED ?? 20261225);
const check = (numRuns: number, property: fc.IAsyncProperty<unknown>) => fc.assert(property, { seed, numRuns });

/** Pieces of the grammar, since random bytes alone would seldom get past the first character. */
const piece = fc.constantFrom(
  ...`{ } [ ] " ' “ : , \\ \\u = & % %E9 %FF%FE + $X -- 0 1 null status exit_code id data log body`.split(" "),
  ...['"status":', '"FAILURE"', '"SUCCESS"', '"data":', '"id":', '"origin":"cloudinit",', "status=", "hostname="],
  ...["\r\n", " ", "\0", "\ufeff", "😀", "--edge\r\n", "\r\n--edge--", "\r\nContent-Type: a/b; charset=big5"],
  ...["Content-Disposition: form-data; name=log", "; filename=a", "\r\n\r\n"],
);
const soup = fc.array(piece, { maxLength: 14, size: "max" }).map((pieces) => pieces.join(""));

const word = fc.string({ unit: fc.constantFrom(..."abZ09é日😀-. "), minLength: 1, maxLength: 8 }).map((s) => `w${s}x`);
const sentence = fc.oneof(word, fc.string({ unit: "grapheme", maxLength: 12 }), soup).map((text) => `r${text}.`);
const verdict = fc.constantFrom(["status", "FAILURE"], ["Status", "failed"], ["exit_code", "1"], ["exit_code", "100"]);
const failureFields = fc.tuple(verdict, word, sentence).chain(([says, id, reason]) =>
  fc
    .tuple(
      fc.shuffledSubarray([
        ["id", id],
        ["reason", reason],
        ["data", id],
      ]),
      fc.nat(3),
    )
    .map(([others, at]) => others.toSpliced(at, 0, [...says]) as [string, string][]),
);

const asJson = (fields: [string, string][], indent = 0) => JSON.stringify(Object.fromEntries(fields), null, indent);
const asForm = (fields: [string, string][]) => new URLSearchParams(fields).toString();
const failureText = fc.oneof(
  failureFields.map((fields) => asJson(fields)),
  failureFields.map((fields) => asJson(fields, 2)),
  failureFields.map(asForm),
  failureFields.map((fields) =>
    multipart(...fields.map(([name, text]) => part(name, text.replaceAll("--edge", "")))).toString(),
  ),
  fc.constantFrom(
    "FAILURE",
    "error\n",
    '{"origin":"cloudinit","name":"modules-final","event_type":"finish","result":"FAIL"}',
  ),
);

/** A mark, or the default, tells the reader which of these it has. */
const evident = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => utf16le(`\ufeff${text}`),
  (text: string) => utf16be(`\ufeff${text}`),
];
const latin1 = (text: string) => Buffer.from(text, "latin1");
const utf32 = (text: string) => Buffer.from(Uint32Array.from(`\ufeff${text}`, (each) => each.codePointAt(0)).buffer);
const unnamed = [latin1, utf16le, utf16be, utf32];
const encodings = [
  ...evident,
  ...unnamed,
  (text: string) => Buffer.from(Buffer.from(text).toString("base64")),
  (text: string) => Buffer.from(encodeURIComponent(text)),
  (text: string) => Buffer.from(Buffer.from(`\ufeff${text}`).toString("latin1")),
  (text: string) => gzipSync(text),
];

const requotings: ((text: string) => string)[] = [
  (text) => text.replaceAll('"', ""),
  (text) => text.replaceAll('"', "'"),
  (text) => text.replaceAll('"', '\\"'),
  (text) => text.replaceAll('"', '""'),
  (text) => text.replaceAll('"', "&quot;"),
  (text) => text.replace(/"([^"]*)"/g, "“$1”"),
  (text) => text.replaceAll("\\", ""),
  (text) => text.replaceAll("&", "&amp;"),
  (text) => text.replace(/[{}]/g, "") || text,
  (text) => text.split(/\s/)[0] || text,
  (text) => `'${text}'`,
  (text) => `"${text}"`,
  (text) => `[${text}]`,
  (text) => JSON.stringify(text),
];

const headers = fc.record({
  contentType: fc.constantFrom(
    undefined,
    "application/json",
    "multipart/form-data; boundary=edge",
    ...["utf-16", "latin1", "shift_jis", "iso-2022-kr", "nope"].map((charset) => `text/plain; charset=${charset}`),
  ),
  contentEncoding: fc.constantFrom(undefined, undefined, undefined, "gzip", "br"),
});

describe("any request", () => {
  const bytes = fc.oneof(
    fc.uint8Array({ maxLength: 60 }),
    soup.map((text) => Buffer.from(text)),
    soup.map((text) => Buffer.from(`{"data":${text}}`)),
    soup.map((text) => multipart(["form-data; name=log", text], [text, text])),
    fc.tuple(soup, fc.constantFrom(...encodings)).map(([text, encode]) => encode(text)),
  );
  const query = fc.oneof(fc.constant(""), soup);

  it("is read without a throw, and explained in few printable words", () =>
    check(
      4000,
      fc.asyncProperty(bytes, headers, query, async (body, more, query) => {
        const sent = request(body, { ...more, query });
        const reading = await readSignal(sent);
        for (const { detail } of "signal" in reading ? reading.signal.notes : [reading.refusal]) {
          expect(detail).toMatch(/^\P{Cc}{10,600}$/u);
        }
        if ("signal" in reading) JSON.parse(reading.signal.dataJson ?? "null");
        expect(Buffer.byteLength(makeExcerpt(sent, reading).text)).toBeLessThanOrEqual(2048);
      }),
    ));

  it("that broke off is a failure or is refused for that", () =>
    check(
      1000,
      fc.asyncProperty(bytes, query, fc.constantFrom("too_large", "bad_http"), async (body, query, code) => {
        expect(["FAILURE", code]).toContain(verdictOf(await read(body, { query, fault: problem(code, "") })));
      }),
    ));

  it("whose query says failure is one, and is refused too only if its body says otherwise", () =>
    check(
      1000,
      fc.asyncProperty(bytes, headers, async (body, more) => {
        const reading = await read(body, { ...more, query: "exit_code=1" });
        const alone = verdictOf(await read(body, more));
        expect(failureOf(reading)).toBeDefined();
        if ("refusal" in reading) expect(["SUCCESS", "PROGRESS"]).toContain(alone);
      }),
    ));
});

describe("a failure's body", () => {
  it("is a failure as it stands", () =>
    check(
      300,
      fc.asyncProperty(failureText, async (text) => {
        expect(verdictOf(await read(text))).toBe("FAILURE");
      }),
    ));

  it("is no success when cut at any byte, in any encoding", () =>
    check(
      80,
      fc.asyncProperty(failureText, fc.constantFrom(...encodings), async (text, encode) => {
        const bytes = encode(text);
        const contentEncoding = bytes[0] === 0x1f ? "gzip" : undefined;
        for (let length = 0; length <= bytes.length; length++) {
          expect(verdictOf(await read(bytes.subarray(0, length), { contentEncoding }))).not.toBe("SUCCESS");
        }
      }),
    ));

  it("is no success when re-quoted, re-encoded and mislabelled", () =>
    check(
      3000,
      fc.asyncProperty(
        failureText,
        fc.array(fc.constantFrom(...requotings), { maxLength: 3 }),
        fc.constantFrom(...encodings),
        headers,
        async (text, steps, encode, more) => {
          const mangled = steps.reduce((sofar, step) => step(sofar), text);
          expect(verdictOf(await read(encode(mangled), more))).not.toBe("SUCCESS");
        },
      ),
    ));

  it("is no success when re-quoted and then cut at any character", () =>
    check(
      150,
      fc.asyncProperty(failureText, fc.constantFrom(...requotings), async (text, requote) => {
        const mangled = requote(text);
        for (let length = 0; length <= mangled.length; length++) {
          expect(verdictOf(await read(mangled.slice(0, length)))).not.toBe("SUCCESS");
        }
      }),
    ));

  it("is a failure with one letter of its status field's name wrong", () =>
    check(
      300,
      fc.asyncProperty(fc.nat(5), fc.nat(1), fc.string({ unit: "grapheme", maxLength: 1 }), async (at, gone, typed) => {
        const name = [..."status"].toSpliced(at, gone, typed).join("");
        // An emoji or a letter with its accents is more than one slip.
        const reading = await read(asJson([[name, "FAILURE"]]));
        expect(typed.length > 1 ? verdictOf(reading) === "unknown_field" : failureOf(reading)).toBeTruthy();
      }),
    ));
});

describe("a signal file as people and Windows save it", () => {
  const file = fc
    .record({
      status: fc.constantFrom("SUCCESS", "FAILURE", "PROGRESS"),
      id: word,
      reason: sentence,
      recase: fc.constantFrom(
        (text: string) => text.toLowerCase(),
        (text: string) => text.toUpperCase(),
        (text: string) => text[0].toUpperCase() + text.slice(1).toLowerCase(),
      ),
      write: fc.constantFrom(asForm, (fields: [string, string][]) => asJson(fields, 4)),
      lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
      before: fc.constantFrom("", "\n", "\t "),
      after: fc.constantFrom("", "\n", " \n\n"),
    })
    .map(({ status, id, reason, recase, write, lineEnd, before, after }) => {
      const body = write([
        [recase("status"), recase(status)],
        [recase("id"), id],
        [recase("reason"), reason],
      ]);
      return { meant: { status, id, reason }, text: `${before}${body}${after}`.replaceAll("\n", lineEnd) };
    });

  it("reads the same in UTF-8, and in UTF-16 with a mark", () =>
    check(
      500,
      fc.asyncProperty(file, fc.constantFrom(...evident), async ({ meant, text }, encode) => {
        expect(await signalOf(encode(text))).toMatchObject(meant);
      }),
    ));

  it("reads the same, or is noted or refused, in an encoding that nothing names", () =>
    check(
      500,
      fc.asyncProperty(file, fc.constantFrom(...unnamed), async ({ meant, text }, encode) => {
        const bytes = encode(text);
        fc.pre(encode !== latin1 || bytes.toString("latin1") === text);
        const reading = await read(bytes);
        if ("refusal" in reading) return expect(reading.refusal.detail).toContain("UTF-16");
        const isNoted = reading.signal.notes.some((note) => note.code === "invalid_bytes");
        expect(reading.signal).toMatchObject(isNoted ? { status: meant.status } : meant);
      }),
    ));
});
