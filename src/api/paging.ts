// A cursor is the sort key of a page's last item, so a page costs the same however deep it lies.
import { z } from "zod";
import type { Page } from "./responses.js";
import { filter, textUpTo, wholeNumber } from "./values.js";

/** Room for the longest id. */
const CURSOR_LIMIT_CHARACTERS = 2048;
const CURSOR_RULE = "must be the next of an earlier page";

export const encodeCursor = (position: unknown) => Buffer.from(JSON.stringify(position)).toString("base64url");

function decodeCursor(cursor: string): unknown {
  try {
    return JSON.parse(Buffer.from(cursor, "base64url").toString());
  } catch {
    return undefined;
  }
}

/** Gives the query parameter that stands for a `position`. */
export function cursorOf<Position>(position: z.ZodType<Position>) {
  const cursor = textUpTo(CURSOR_LIMIT_CHARACTERS, CURSOR_RULE)
    .describe("The `next` of the page before")
    .transform((given, context) => {
      const { data } = position.safeParse(decodeCursor(given));
      if (data === undefined) context.addIssue({ code: "custom", message: CURSOR_RULE });
      return data ?? z.NEVER;
    });
  return filter(cursor);
}

/** Gives the query parameters of a list whose items are sorted by `position`. */
export function paging<Position>(position: z.ZodType<Position>) {
  return {
    limit: filter(wholeNumber(1, 1000)).default(100).describe("How many to give at most"),
    cursor: cursorOf(position),
  };
}

/** `found` holds one more than the limit, if there are more. */
export function buildPage<Found, Item>(
  found: readonly Found[],
  limit: number,
  getPosition: (found: Found) => unknown,
  view: (found: Found) => Item,
): Page<Item> {
  const last = found.length > limit ? found[limit - 1] : undefined;
  const next = last === undefined ? null : encodeCursor(getPosition(last));
  return { items: found.slice(0, limit).map(view), next };
}
