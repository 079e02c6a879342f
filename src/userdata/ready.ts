// Parses the ready checks that the parameter `ready` gives.

export type ReadyCheck = {
  /** For stages and reasons, which keys with the role `read` see: a program or a host, and no argument or path. */
  readonly name: string;
} & (
  | { readonly type: "tcp"; readonly host: string; readonly port: number }
  | { readonly type: "url" | "unit" | "cmd"; readonly target: string }
);

export const READY_FORMS = "tcp:PORT, tcp:HOST:PORT, an http:// or https:// URL, unit:NAME or cmd:COMMAND";

function readTcp(address: string): ReadyCheck | undefined {
  const [, name, ipv6, digits] = /^(?:(?:(\w[\w.-]*)|\[([\da-f:.]+)\]):)?(\d{1,5})$/i.exec(address) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535)) return undefined;
  return { type: "tcp", name: `tcp:${address}`, host: name ?? ipv6 ?? "localhost", port };
}

function nameProgram(command: string): string {
  const program = /^(?:\w+=[^\s"'`$\\(]*\s+)*(?:[\w./\\:-]*[/\\])?([\w.[-]+)(?:[\s;|&]|$)/.exec(command)?.[1];
  return program === undefined ? "a command" : `cmd:${program}`;
}

export function readReadyCheck(given: string): ReadyCheck | undefined {
  const [, type = "", target = ""] = /^(\w+):\s*(\S[^]*)$/.exec(given) ?? [];
  if (given.includes("\0")) return undefined;
  switch (type.toLowerCase()) {
    case "tcp":
      return readTcp(target.replace(/^\/\//, ""));
    case "http":
    case "https": {
      const url = target.startsWith("//") ? URL.parse(given) : null;
      return url === null ? undefined : { type: "url", name: url.origin, target: url.href };
    }
    case "unit":
      return /^\w[\w @.:$\\-]*$/.test(target) ? { type: "unit", name: `unit:${target}`, target } : undefined;
    case "cmd":
      return { type: "cmd", name: nameProgram(target), target };
    default:
      return undefined;
  }
}
