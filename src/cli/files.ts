import { readFile } from "node:fs/promises";
import { CommandError } from "./failure.js";

/** A file that the user named, or standard input for "-". */
export async function readBytes(path: string): Promise<Buffer<ArrayBuffer>> {
  try {
    return path === "-" ? Buffer.concat((await process.stdin.toArray()) as Buffer[]) : await readFile(path);
  } catch (cause) {
    throw new CommandError(`Cannot read ${path}: ${(cause as Error).message}`, { cause });
  }
}

export async function readText(path: string): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding.js");
  return legacyHookDecode(await readBytes(path), "utf-8");
}
