// Adds to a bundle the licences of the packages inside it, since each asks to go with every copy.
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

function readNotice(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (file === undefined) throw new Error(`${folder} is bundled, but has no licence file.`);
  return `/*! Includes ${basename(folder)}.\n\n${readFileSync(join(folder, file), "utf8")}*/\n`;
}

/** `metafile` is esbuild's account of the build that wrote `bundle`. */
export function appendLicences(bundle, metafile) {
  const inputs = Object.keys(metafile.outputs[bundle].inputs);
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  appendFileSync(bundle, [...folders].map(readNotice).join(""));
}
