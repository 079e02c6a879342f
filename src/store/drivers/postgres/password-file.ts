// libpq's password file. The driver would read it too, but with warnings that are not lines of the log.
import { readFileSync, statSync } from "node:fs";

const LINE = new RegExp(`^${String.raw`((?:\\.|[^:\\])*):`.repeat(4)}(.*)$`);
const unescape = (field: string) => field.replace(/\\(.)/g, "$1");

/** `wanted` is the host, port, database and user. As in libpq, a file that others can read is not used. */
export function findPassword(file: string, wanted: readonly string[]): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats === undefined) return undefined;
  if (process.platform !== "win32" && (stats.mode & 0o077) !== 0)
    throw new Error("its password file can be read by other users, and needs chmod 600");
  for (const line of readFileSync(file, "utf8").split(/\r?\n/)) {
    const [, ...fields] = LINE.exec(line) ?? [];
    const password = fields.pop();
    if (password !== undefined && fields.every((field, index) => field === "*" || unescape(field) === wanted[index]))
      return unescape(password);
  }
  return undefined;
}
