// The settings that say where the server is.
import { BlockList, isIP } from "node:net";
import { resolve } from "node:path";
import { badSetting } from "./settings.js";

export type Address = { readonly host: string; readonly port: number } | { readonly path: string };

/** Past what the system allows, Node listens on the path cut short. This is macOS's limit, and just under Linux's. */
const SOCKET_PATH_MOST_BYTES = 103;

function parseSocketPath(name: string, written: string): Address {
  const path = resolve(written);
  if (Buffer.byteLength(path) <= SOCKET_PATH_MOST_BYTES) return { path };
  throw badSetting(name, `must name a socket whose whole path is at most ${SOCKET_PATH_MOST_BYTES} bytes.`);
}

export function parseAddress(name: string, text: string): Address {
  if (/^unix:./.test(text)) return parseSocketPath(name, text.slice("unix:".length));
  const [, bracketed, plain, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw badSetting(name, "must be like 127.0.0.1:8040, [::]:8040 or unix:/run/waitcond.sock.");
  const host = bracketed ?? plain ?? "127.0.0.1";
  return { host: host === "" ? "0.0.0.0" : host, port: Number(port) };
}

/** How a client on this machine reaches a listener, in the form of WAITCOND_URL. */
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
  throw badSetting(
    "publicUrl",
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
      throw badSetting("trustedProxies", "must be a list like 127.0.0.1,10.0.0.0/8,unix.");
    addresses.addSubnet(address, Number(bits ?? most), most === 128 ? "ipv6" : "ipv4");
  }
  return { addresses, unix: entries.includes("unix") };
}
