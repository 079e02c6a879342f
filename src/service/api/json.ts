// JSON for answers, with parts that are encoded already.
import { randomUUID } from "node:crypto";

/** JSON that goes into an answer as it is: so that long numbers keep their digits, or so that answers share its bytes. */
export class RawJson {
  constructor(readonly content: string | readonly Uint8Array[]) {}
}

/** An answer of any length, whose JSON is built a piece at a time as its caller takes it. */
export class JsonStream {
  constructor(
    readonly first: readonly Uint8Array[],
    readonly rest: AsyncIterable<readonly Uint8Array[]>,
  ) {}
}

/** This never leaves the process, so no text can pose as it. */
const MARK = randomUUID();

/** Gives the JSON in order. Text and bytes alternate, and bytes are never copied. */
export function encodeJson(value: unknown): (string | Uint8Array)[] {
  const raw: RawJson[] = [];
  const text = JSON.stringify(value, (_, part: unknown) => (part instanceof RawJson && raw.push(part) ? MARK : part));
  const parts: (string | Uint8Array)[] = [];
  let pending = "";
  for (const [index, between] of text.split(`"${MARK}"`).entries()) {
    const content = raw[index]?.content ?? "";
    pending += between;
    if (typeof content === "string") {
      pending += content;
    } else {
      parts.push(pending, ...content);
      pending = "";
    }
  }
  return [...parts, pending];
}

export const toBytes = (part: string | Uint8Array) => (typeof part === "string" ? Buffer.from(part) : part);

/** Encodes a value once, for many answers. */
export function shareJson(value: unknown): RawJson {
  return new RawJson(encodeJson(value).map(toBytes));
}
