import { randomUUID } from "node:crypto";

/** JSON text that goes into an answer as it is, so that long numbers keep their digits. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** Never leaves the process, so no text can pose as it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(\\d+)"`, "g");

export function toJson(value: unknown): string {
  const raw: string[] = [];
  const text = JSON.stringify(value, (_, part: unknown) =>
    part instanceof RawJson ? `${MARK}${raw.push(part.text) - 1}` : part,
  );
  return raw.length === 0 ? text : text.replace(MARKED, (_, index: string) => raw[Number(index)] ?? "null");
}
