import { run } from "./processes.js";

/** One request by real curl. `code` is its exit code. */
export async function curl(...args: string[]) {
  const { code, stdout } = await run("curl", ["-q", "-s", "-w", "\n%{http_code}", ...args]);
  const text = stdout.slice(0, stdout.lastIndexOf("\n"));
  return { code, status: Number(stdout.slice(-3)), text, body: text.startsWith("{") ? JSON.parse(text) : undefined };
}

export const bearing = (key: string) => ["-H", `Authorization: Bearer ${key}`];
