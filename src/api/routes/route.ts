// What a route is, and the parameters that many routes share.
import { z } from "zod";
import { type Role } from "../../auth/roles.js";
import { duration, filter, name, signalId, textOr, textUpTo } from "../values.js";

export interface Route {
  readonly method: "get" | "post" | "put" | "patch" | "delete";
  readonly path: string;
  /** The least role that may call it. */
  readonly role: Role;
  readonly summary: string;
  /** Whole sentences that follow the summary in the OpenAPI document and the manual. */
  readonly details?: string;
  readonly query: z.ZodObject;
  /** JSON of this shape, or bytes that the operation reads itself. */
  readonly body?: z.ZodObject | "signal" | "userdata";
  /** The defaults that the operation applies itself, and that the schemas therefore do not know. */
  readonly defaults?: Record<string, unknown>;
  /** Userdata is text, gzip or JSON, as the request asks. */
  readonly answer: z.ZodType | "text" | "userdata";
}

/** A path has a `name` or an `id`, or both, or neither. */
export const pathParameters = z.object({ name: name.default(""), id: signalId.default("") });

export const query = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject({
    project: name.optional().describe("For an admin key or one with subprojects: another project than its own"),
    ...shape,
  });

export const noQuery = query({});
export const noFields = z.strictObject({});
export const waitSeconds = filter(duration(0, 43_200)).describe("For how many seconds to wait");
const WORD_RULE = "must be up to 200 of A-Z a-z 0-9 . _ : -";
export const word = textUpTo(200, WORD_RULE).regex(/^[\w.:-]*$/, { error: WORD_RULE });

export const revision = textOr(z.number(), "1 to 255 characters", (given) =>
  String(given).length >= 1 && String(given).length <= 255 ? String(given) : undefined,
);

export const HANDLE = "/v1/handles/{name}";
