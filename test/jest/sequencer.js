// Starts the longest files first, so that none of them runs alone at the end. Jest's own order does that by the times
// of the last run, which a fresh clone lacks.
import { statSync } from "node:fs";

/** Parts of paths, longest first. Other files follow by size. */
const LONG = [
  "package/",
  "guests/",
  "limits/timeouts",
  "heat/plugin",
  "faults/faults",
  "ansible/",
  "userdata/",
  "terraform/",
  "simulation/",
  "limits/",
  "cli/",
];

function rank({ path }) {
  const index = LONG.findIndex((part) => path.includes(`/test/${part}`));
  return index === -1 ? LONG.length : index;
}

export default class LongestFirst {
  sort(files) {
    return files.toSorted((a, b) => rank(a) - rank(b) || statSync(b.path).size - statSync(a.path).size);
  }

  cacheResults() {}
}
