import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { run } from "../support/processes.js";

export const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
export const textOf = (file: string) => readFileSync(pathOf(file), "utf8");

/** Replaces a part of an example, which must be there. */
export function replacing(text: string, changes: Record<string, string>) {
  for (const [from, to] of Object.entries(changes)) {
    expect(text).toContain(from);
    text = text.replaceAll(from, to);
  }
  return text;
}

/** One request by real curl. `code` is its exit code. */
export async function curl(...args: string[]) {
  const { code, stdout } = await run("curl", ["-q", "-s", "-w", "\n%{http_code}", ...args]);
  const text = stdout.slice(0, stdout.lastIndexOf("\n"));
  return { code, status: Number(stdout.slice(-3)), text, body: text.startsWith("{") ? JSON.parse(text) : undefined };
}

export const bearing = (key: string) => ["-H", `Authorization: Bearer ${key}`];
