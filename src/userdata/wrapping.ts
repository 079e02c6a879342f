// What the formats have in common. Each reads a body into a plan, which needs no handle, and renders it with a token.
import { problem, ProblemError } from "../problems/problem.js";
import type { ReadyCheck } from "./ready.js";
import type { LogMode, UserdataFormat, UserdataKind } from "./vocabulary.js";

/** What every wrapper is made from. All of it has been checked, but none of it has been quoted. */
export interface Wrapping {
  readonly endpoint: string;
  readonly token: string;
  /** False when the token is bound to an id, which then need not be named. */
  readonly sendsHostName: boolean;
  /** The private CA's certificates, each as one line of base64. Empty when there is none. */
  readonly certificates: readonly string[];
  /** Names the wrapper's folder on the machine. Another handle or token has another. */
  readonly stateKey: string;
  readonly ready: readonly ReadyCheck[];
  readonly readyTimeoutSeconds: number;
  /** The cloud-init modules whose failure is tolerated. */
  readonly ignore: readonly string[];
  readonly logs: LogMode;
  /** A URL, "none", or null for the machine's own. */
  readonly proxy: string | null;
}

export interface Warning {
  readonly code:
    | "no_shebang"
    | "misplaced_shebang"
    | "indented"
    | "no_errexit"
    | "output_redirected"
    | "unrendered_template"
    | "duplicate_key"
    | "include_can_abort"
    | "unhandled_part"
    | "large";
  readonly detail: string;
}

export interface Plan {
  readonly kind: UserdataKind;
  readonly format: UserdataFormat;
  readonly warnings: readonly Warning[];
  /** The same wrapping gives the same text. */
  readonly render: (wrapping: Wrapping) => string;
}

/** The second line of every wrapper. */
export const WRAPPER_MARK = "# Wrapped by waitcond. Holds a secret token.";

/** EC2's limit, the smallest among the clouds. */
export const SIZE_LIMIT_BYTES = 16_384;

/** Gives the plain form where it fits, since people can read it. Otherwise the packed one, if that is any smaller. */
export function packIfLarge(render: (isPacked: boolean) => string): string {
  const plain = render(false);
  if (Buffer.byteLength(plain) <= SIZE_LIMIT_BYTES) return plain;
  const packed = render(true);
  return Buffer.byteLength(packed) < Buffer.byteLength(plain) ? packed : plain;
}

type Cause =
  | "empty_script"
  | "not_text"
  | "wrong_kind"
  | "already_wrapped"
  | "hidden_exit"
  | "bad_ca"
  | "base64"
  | "misplaced_header"
  | "invalid_yaml"
  | "unsupported_kind";

/** The causes that lie in a parameter. The others lie in the body. */
const FIELDS_AT_FAULT: Partial<Record<Cause, string[]>> = { bad_ca: ["ca"], wrong_kind: ["format"] };

/** Builds the refusal of a body or a CA. Its detail quotes none of the body, which may hold secrets. */
export function invalidUserdata(cause: Cause, detail: string, hint: string): ProblemError {
  return new ProblemError(problem("invalid_request", detail, { cause, hint, fields: FIELDS_AT_FAULT[cause] }));
}

export const alreadyWrapped = () =>
  invalidUserdata("already_wrapped", "The userdata is wrapped already.", "Send the original, with all its parts.");
