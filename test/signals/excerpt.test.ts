import { gzipSync } from "node:zlib";
import { makeExcerpt } from "../../src/signals/excerpt.js";
import { request, TOKEN, utf16le } from "./support.js";

describe("an excerpt", () => {
  it("is at most 2 KiB of whole characters", () => {
    expect(makeExcerpt(request(`a${"😀".repeat(9000)}`))).toBe(`a${"😀".repeat(511)}`);
  });

  it("masks a token that lies across the cut", () => {
    expect(makeExcerpt(request(`${" ".repeat(2041)}${TOKEN} more`)).trim()).toBe("[token]");
  });

  it.each(["\ufeff", ""])("masks a token in UTF-16 (%#)", (mark) => {
    expect(makeExcerpt(request(utf16le(`${mark}t=${TOKEN}`)))).toBe("t=[token]");
  });

  it.each([3, 20_000_000])("shows the beginning of %i gzipped bytes", (size) => {
    const body = gzipSync(Buffer.alloc(size, "x"));
    expect(makeExcerpt(request(body, { contentEncoding: "gzip" }))).toBe("x".repeat(Math.min(size, 2048)));
  });

  it("shows a body whose headers are wrong", () => {
    expect(makeExcerpt(request("plain", { contentEncoding: "gzip", contentType: "a/b; charset=nope" }))).toBe("plain");
  });
});
