// What a request's URL and addresses mean, given how the server is deployed.
import { unescape } from "node:querystring";
import { isIP, type BlockList, type Socket } from "node:net";

export interface SignalUrl {
  /** Null when the URL holds nothing like a handle's id. */
  readonly handleId: string | null;
  readonly token: string | undefined;
  /** Set where the path names a beat or a read of data in place of a token. */
  readonly call: "beat" | "data" | undefined;
  /** What the path goes on with after the token, or after the call. */
  readonly more: string | undefined;
  /** Undefined when the URL has none, not even an empty one. */
  readonly query: string | undefined;
}

export type CallUrl = SignalUrl & { readonly call: "beat" | "data" };

export const isCallUrl = (url: SignalUrl): url is CallUrl => url.call !== undefined;

/** Gives the path and query of a request's target, which may be a whole URL. Undefined if it is neither. */
export function toOriginForm(target: string): string | undefined {
  const [, origin, rest] = /^(https?:\/\/[^/?#]*)?([^#\s]*)(?:#|$)/i.exec(target) ?? [];
  if (rest === undefined || (origin !== undefined && !URL.canParse(origin))) return undefined;
  if (rest.startsWith("/")) return rest;
  return origin === undefined ? undefined : `/${rest}`;
}

export interface TrustedProxies {
  readonly addresses: BlockList;
  /** Whatever connects to the unix socket. */
  readonly unix: boolean;
}

const UNIX = "unix";
/** A socket that listens on IPv6 gives an IPv4 peer as ::ffff:192.0.2.1. */
const unmapAddress = (address: string) => address.trim().replace(/^::ffff:(?=\d+\.)/, "");
/** Some proxies write a hop with its port: 192.0.2.1:4711 or [2001:db8::1]:4711. */
const parseHop = (text: string) => unmapAddress(text.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2"));

export class Site {
  /** The public URL's path. A proxy may pass it on or take it off. */
  readonly prefix: string;
  readonly #signalUrl: RegExp;

  constructor(
    readonly publicUrl: string,
    private readonly proxies: TrustedProxies | undefined,
  ) {
    this.prefix = new URL(publicUrl).pathname.replace(/\/$/, "");
    const prefix = this.prefix.replaceAll(".", "\\.");
    // No id or token holds an &, so one that is written in place of the ? begins the query too.
    this.#signalUrl = new RegExp(`^(?:https?://[^/]+)?(?:${prefix})?/+signal(/[^?&]*)?(?:[?&](.*))?$`, "s");
  }

  /** Undefined for any other URL. */
  parseSignalUrl(url: string): SignalUrl | undefined {
    const match = this.#signalUrl.exec(url);
    if (match === null) return undefined;
    const [id = "", second, ...rest] = (match[1] ?? "").split("/").filter((segment) => segment !== "");
    const call = second === "beat" || second === "data" ? second : undefined;
    return {
      handleId: /^[0-9a-f]{32}$/.test(id) ? id : null,
      token: call === undefined ? second : undefined,
      call,
      more: call === undefined || rest.length === 0 ? rest[0] : unescape(rest.join("/")),
      query: match[2],
    };
  }

  #trusts(address: string): boolean {
    if (this.proxies === undefined) return false;
    return address === UNIX
      ? this.proxies.unix
      : this.proxies.addresses.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");
  }

  /** The sender's address: the last in X-Forwarded-For that a trusted proxy vouches for. */
  findSource(socket: Socket, forwardedFor: string | string[] = ""): string {
    let source =
      socket.remoteAddress === undefined ? (socket.destroyed ? "unknown" : UNIX) : unmapAddress(socket.remoteAddress);
    if (forwardedFor === "") return source;
    for (const hop of String(forwardedFor).split(",").map(parseHop).reverse()) {
      if (!this.#trusts(source) || isIP(hop) === 0) break;
      source = hop;
    }
    return source;
  }
}
