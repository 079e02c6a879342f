import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The full path of a program, looked for on PATH and then in `folders`. */
export function findProgram(name, folders = []) {
  if (isAbsolute(name)) return isExecutable(name) ? name : undefined;
  const searched = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", ...folders];
  return searched.map((folder) => join(folder, name)).find(isExecutable);
}

/** A `describe` that skips with a visible line when something is missing, and fails for it under CI=true. */
export function describeUnlessMissing(missing) {
  if (missing.length === 0) return describe;
  return (title, body) => {
    const why = `needs ${missing.join(" and ")}`;
    if (process.env.CI === "true") {
      it(title, () => {
        throw new Error(`This test ${why}, which .ci/run should have installed.`);
      });
    } else {
      process.stderr.write(`SKIPPED: ${title} (${why})\n`);
      describe.skip(title, body);
    }
  };
}

/** `describeWith("pwsh")("title", () => …)` for tests that run real programs. */
export function describeWith(...programs) {
  return describeUnlessMissing(programs.filter((name) => findProgram(name) === undefined));
}
