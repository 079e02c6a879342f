// Wraps userdata so that it does the same and always reports. The same arguments give the same bytes.
import { createHash } from "node:crypto";
import { readCertificates } from "./certificates.js";
import { planUserdata } from "./plan.js";
import { gzip } from "./text.js";
import type { UserdataEncoding, UserdataFormat, UserdataKind } from "./vocabulary.js";
import { SIZE_LIMIT_BYTES, type Warning, type Wrapping } from "./wrapping.js";

export interface UserdataOptions extends Pick<Wrapping, "ready" | "readyTimeoutSeconds" | "ignore" | "logs" | "proxy"> {
  /** Without one, the body's kind decides. */
  readonly format?: UserdataFormat;
  readonly encoding?: UserdataEncoding;
  readonly caPem: string | null;
}

export type Recipient = Pick<Wrapping, "endpoint" | "token" | "sendsHostName">;

export interface Wrapped {
  readonly userdata: Buffer;
  readonly kind: UserdataKind;
  readonly format: UserdataFormat;
  readonly warnings: Warning[];
}

const formatBytes = (count: number) => `${count.toLocaleString("en")} bytes`;

/** A cloud's limit is on the bytes before any base64, which only carries them. */
function warnOfSize(bytes: Buffer, isPacked: boolean, format: UserdataFormat): Warning[] {
  if (bytes.length <= SIZE_LIMIT_BYTES) return [];
  const detail = `The answer is ${formatBytes(bytes.length)}, and EC2 takes ${formatBytes(SIZE_LIMIT_BYTES)}.`;
  if (isPacked) return [{ code: "large", detail: `${detail} That is with gzip.` }];
  const takesGzip = ["sh", "mime", "cloud-config", "powershell"].includes(format);
  const advice = takesGzip ? ": ask for encoding=gzip" : ", but its boot agent may not take gzip";
  return [
    { code: "large", detail: `${detail} With gzip it is ${formatBytes(gzip(bytes.toString()).length)}${advice}.` },
  ];
}

/**
 * Throws an `invalid_request` for a body or a CA that cannot be used. Otherwise it gives the function that wraps the
 * body, so that nothing is stored for a request that is refused.
 */
export async function prepareUserdata(body: Buffer, options: UserdataOptions): Promise<(to: Recipient) => Wrapped> {
  const { format: askedFormat, encoding, caPem, ...settings } = options;
  const { kind, format, warnings, render } = await planUserdata(body, askedFormat);
  const certificates = caPem === null ? [] : readCertificates(caPem);
  return (recipient) => {
    const stateKey = createHash("sha256").update(recipient.token).digest("hex").slice(0, 16);
    const text = render({ ...settings, ...recipient, certificates, stateKey });
    const isPacked = encoding?.startsWith("gzip") ?? false;
    const bytes = isPacked ? gzip(text) : Buffer.from(text);
    return {
      userdata: encoding?.endsWith("base64") ? Buffer.from(bytes.toString("base64")) : bytes,
      kind,
      format,
      warnings: [...warnings, ...warnOfSize(bytes, isPacked, format)],
    };
  };
}
