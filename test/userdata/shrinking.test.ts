// What makes the Linux wrapper small must change nothing else.
import { execFileSync } from "node:child_process";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { shortenAwk, shortenSh } from "../../scripts/shorten-sh.js";
import { gzipTightly } from "../../src/userdata/formats/tight-gzip.js";
import { renderDense } from "../../src/userdata/formats/packed-sh.js";
import { projectText } from "../support/files.js";

const sh = (text: string) => execFileSync("sh", { input: text, encoding: "utf8" });

it("packs tightly into a gzip that zlib reads, and that is smaller than its best", () => {
  const page = projectText("docs/userdata.md");
  const packed = gzipTightly(page);
  expect(gunzipSync(packed).toString()).toBe(page);
  expect(packed.length).toBeLessThan(gzipSync(page, { level: 9 }).length);
});

it("runs a densely packed text, in whose digits no template engine finds a directive", () => {
  for (const word of fc.sample(fc.base64String({ maxLength: 3000, size: "max" }), { seed: 5, numRuns: 10 })) {
    const lines = renderDense(`echo .${word}`);
    expect(sh(lines)).toBe(`.${word}\n`);
    expect(lines).not.toMatch(/[$%{]\{|\{[%#]/);
  }
});

describe("shortening", () => {
  it.each([
    'greet() { echo "greet $1"; }\ngreet greet && echo "$(greet "a  b")"',
    "count=1 other=2\ncount=$((count + other * (other - -1)))\necho count=$count '$count' \"${other:-$count}\"",
    "stop() { echo stopped; }\ncase stop in\nstop | go) stop ;;\n*) ;;\nesac\ntrap 'stop; echo \"$?\"' EXIT",
    "for word in a b; do echo $word; done | while read -r line; do\necho $line 1 >&1 2>&1\ndone",
    "(echo a) && echo $(echo b) c $((1)) d\n{ echo e 2>&1 >/dev/null & } >/dev/null\nwait",
    "echo 6 | awk -v given=2 '{ total = $1 / given / 1; if (/6 ?/) print total (total - -1) \" total \" }'",
  ])("leaves the output of %j as it is", (program) => {
    const [shortened] = shortenSh([program], "");
    expect(shortened.length).toBeLessThan(program.length);
    expect(sh(shortened)).toBe(sh(program));
  });

  it("keeps the names that settings and other programs use", () => {
    const [shortened] = shortenSh(["logs=a since=b own=c\nexport since\nawait() { :; }"], "logs='live'\nawait");
    expect(shortened).toBe("logs=a since=b _a=c\nexport since\nawait(){ :\n}");
    expect(shortenAwk("{ own = given }", ["given"])).toBe("{a=given}");
  });
});
