// What the doctor finds: a status and a sentence for each check, and for a fault what to do about it.

export type CheckName =
  | ("server" | "ready" | "key" | "version" | "clock" | "database" | "disk" | "write")
  | ("address" | "connection" | "tls" | "route" | "token" | "signal" | "size" | "refusal" | "beat" | "sender")
  | ("machine_wait" | "client_wait");

export interface Finding {
  /** A check that could not run is "skipped". Only "failed" makes the command fail. */
  readonly status: "passed" | "warning" | "failed" | "skipped";
  readonly detail: string;
  readonly hint: string | null;
}

export type Check = { readonly name: CheckName } & Finding;

export const passed = (detail: string): Finding => ({ status: "passed", detail, hint: null });
export const warning = (detail: string, hint: string): Finding => ({ status: "warning", detail, hint });
export const failed = (detail: string, hint: string): Finding => ({ status: "failed", detail, hint });
/** `why` completes "Not checked, since". */
export const skipped = (why: string, hint: string | null = null): Finding => ({
  status: "skipped",
  detail: `Not checked, since ${why}.`,
  hint,
});

export function formatBytes(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${units[power] ?? ""}`;
}
