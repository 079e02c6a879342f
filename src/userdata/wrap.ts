// A boot script to userdata that runs it and always reports. The same arguments give the same bytes.
import { createHash } from "node:crypto";
import { asCloudConfig } from "./cloud-config.js";
import { readCertificates, readScript } from "./input.js";
import type { Wrapping } from "./wrapping.js";
import { wrapInPowerShell } from "./powershell.js";
import { wrapInSh } from "./sh.js";

export const userdataFormats = ["sh", "powershell", "cloud-config"] as const;
export type UserdataFormat = (typeof userdataFormats)[number];

export interface UserdataRequest {
  readonly format: UserdataFormat;
  readonly script: Buffer;
  readonly endpoint: string;
  readonly token: string;
  /** The id that `token` is bound to. With null, the machine sends its host name. */
  readonly id: string | null;
  readonly caPem: string | null;
}

/** Throws an `invalid_request` for a script or a CA that cannot be used. */
export function wrapUserdata({ format, script, endpoint, token, id, caPem }: UserdataRequest): string {
  const wrapping: Wrapping = {
    script: readScript(script, format === "powershell" ? "powershell" : "sh"),
    endpoint,
    token,
    sendsHostName: id === null,
    certificates: caPem === null ? [] : readCertificates(caPem),
    stateKey: createHash("sha256").update(token).digest("hex").slice(0, 16),
  };
  switch (format) {
    case "sh":
      return wrapInSh(wrapping);
    case "powershell":
      return wrapInPowerShell(wrapping);
    case "cloud-config":
      return asCloudConfig(wrapInSh(wrapping));
  }
}
