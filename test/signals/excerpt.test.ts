import { gzipSync } from "node:zlib";
import { makeExcerpt } from "../../src/signals/excerpt.js";
import { read, request, TOKEN, utf16le } from "./support.js";

describe("an excerpt", () => {
  it("is at most 2 KiB of whole characters", () => {
    expect(makeExcerpt(request(`a${"😀".repeat(9000)}`)).text).toBe(`a${"😀".repeat(511)}`);
  });

  it("masks a token that lies across the cut", () => {
    expect(makeExcerpt(request(`${" ".repeat(2041)}${TOKEN} more`)).text.trim()).toBe("[token]");
  });

  it.each(["\ufeff", ""])("masks a token in UTF-16 (%#)", (mark) => {
    expect(makeExcerpt(request(utf16le(`${mark}t=${TOKEN}`))).text).toBe("t=[token]");
  });

  it.each([3, 20_000_000])("shows the beginning of %i gzipped bytes", (size) => {
    const body = gzipSync(Buffer.alloc(size, "x"));
    expect(makeExcerpt(request(body, { contentEncoding: "gzip" })).text).toBe("x".repeat(Math.min(size, 2048)));
  });

  it("shows a body whose headers are wrong", () => {
    expect(makeExcerpt(request("plain", { contentEncoding: "gzip", contentType: "a/b; charset=nope" })).text).toBe(
      "plain",
    );
  });
});

describe("an excerpt's marks", () => {
  /** Gives what stands on each side of the error. */
  async function split(...sent: Parameters<typeof request>) {
    const { text, marks } = makeExcerpt(request(...sent), await read(...sent));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2048);
    expect(Buffer.from(text).toString()).toBe(text);
    const characters = Array.from(text);
    return {
      ...marks,
      before: characters.slice(0, marks.error).join(""),
      after: characters.slice(marks.error).join(""),
    };
  }

  it("say where a body was cut, and are left out for a whole one", () => {
    expect(makeExcerpt(request("x".repeat(2048))).marks).toBeUndefined();
    expect(makeExcerpt(request("x".repeat(2049))).marks).toEqual({ cut_before: false, cut_after: true, error: null });
  });

  it.each<[string, (text: string) => Parameters<typeof request>]>([
    ["UTF-8", (text) => [text]],
    ["UTF-16", (text) => [utf16le(`\ufeff${text}`)]],
    ["gzip", (text) => [gzipSync(text), { contentEncoding: "gzip" }]],
  ])("point to an error far into %s", async (_, encode) => {
    const found = await split(...encode(`  {"log":"${"é😀".repeat(70_000)}C:\\Windows${"😀".repeat(900)}"}`));
    expect(found).toMatchObject({ cut_before: true, cut_after: true });
    expect(found.before).toMatch(/😀C:$/);
    expect(found.after).toMatch(/^\\Windows😀/);
  });

  it("point to the end of a body that ends too early", async () => {
    expect(await split('{"id":"a"')).toMatchObject({ cut_before: false, cut_after: false, after: "" });
  });

  it("keep their place, and no part of a token, wherever it lies", async () => {
    for (let padding = 1950; padding < 2060; padding += 7) {
      const { before, after } = await split(`{"a":"${TOKEN} ${"-".repeat(padding)}",}`);
      expect([before.replace(/[[token\] {"a:-]/g, ""), after]).toEqual(["", ",}"]);
    }
    expect(await split(`{"a":${TOKEN}}`)).toMatchObject({ before: '{"a":', after: "[token]}" });
  });
});
