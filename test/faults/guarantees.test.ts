import { readFileSync } from "node:fs";

const textOf = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8");
const rows = [...textOf("../../docs/guarantees.md").matchAll(/\| `(\S+\.test\.ts)` +\| (.+?) +\|$/gm)];

it.each(rows.map(([, file, title]) => [file, title]))("docs/guarantees.md names a test in %s: %s", (file, title) => {
  expect(textOf(`../${file}`)).toContain(title);
});
