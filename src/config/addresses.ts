// Parses the settings that hold addresses. A parser throws a RangeError that says what its setting must be.
import { BlockList, isIP } from "node:net";
import { resolve } from "node:path";

export type Address = { readonly host: string; readonly port: number } | { readonly path: string };

/** Past what the system allows, Node listens on the path cut short. This is macOS's limit, and just under Linux's. */
const SOCKET_PATH_MOST_BYTES = 103;

function parseSocketPath(written: string): Address {
  const path = resolve(written);
  if (Buffer.byteLength(path) <= SOCKET_PATH_MOST_BYTES) return { path };
  throw new RangeError(`must name a socket whose whole path is at most ${SOCKET_PATH_MOST_BYTES} bytes.`);
}

export function parseAddress(text: string): Address {
  if (/^unix:./.test(text)) return parseSocketPath(text.slice("unix:".length));
  const [, bracketed, plain, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new RangeError("must be like 127.0.0.1:8040, [::]:8040 or unix:/run/waitcond.sock.");
  const host = bracketed ?? plain ?? "127.0.0.1";
  return { host: host === "" ? "0.0.0.0" : host, port: Number(port) };
}

/** Gives the URL at which a client on this machine reaches a listener, in the form of WAITCOND_URL. */
export function formatUrl(address: Address, tls: boolean): string {
  if ("path" in address) return `unix:${address.path}`;
  const host = address.host === "0.0.0.0" || address.host === "::" ? "127.0.0.1" : address.host;
  return `${tls ? "https" : "http"}://${isIP(host) === 6 ? `[${host}]` : host}:${address.port}`;
}

export const isLoopback = (url: string) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

/** The URL goes unquoted into scripts, so it may hold nothing that a shell would act on. */
export function parsePublicUrl(text: string): string {
  const href = URL.parse(text)?.href.replace(/\/+$/, "") ?? "";
  if (/^https?:\/\/([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[\w.~-]+)*$/.test(href)) return href;
  throw new RangeError(
    "must be like https://wait.example or http://10.0.0.5:8040/prefix, with no query, password or special characters.",
  );
}

export function parseProxies(text: string): { addresses: BlockList; unix: boolean } {
  const entries = text.split(/[\s,]+/).filter((entry) => entry !== "");
  const addresses = new BlockList();
  for (const entry of entries.filter((each) => each !== "unix")) {
    const [, address = "", bits] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
    const most = isIP(address) === 6 ? 128 : 32;
    if (isIP(address) === 0 || Number(bits ?? 0) > most)
      throw new RangeError("must be a list like 127.0.0.1,10.0.0.0/8,unix.");
    addresses.addSubnet(address, Number(bits ?? most), most === 128 ? "ipv6" : "ipv4");
  }
  return { addresses, unix: entries.includes("unix") };
}
