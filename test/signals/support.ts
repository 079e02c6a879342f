import { readSignal } from "../../src/signals/read.js";
import type { Reading, SignalRequest } from "../../src/signals/signal.js";

export const TOKEN = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiJ0ZXN0In0.c2lnbmF0dXJlLW9mLWEtdGVzdA";

type More = Partial<Omit<SignalRequest, "body">>;

export function request(body: string | Uint8Array, more: More = {}): SignalRequest {
  return {
    method: "POST",
    announcesBody: true,
    query: "",
    contentType: undefined,
    contentEncoding: undefined,
    body: Buffer.from(body),
    ...more,
  };
}

export const read = (body: string | Uint8Array, more?: More) => readSignal(request(body, more));

export async function signalOf(body: string | Uint8Array, more?: More) {
  const reading = await read(body, more);
  if ("refusal" in reading) throw new Error(`Refused: ${reading.refusal.detail}`);
  return { ...reading.signal, codes: reading.signal.notes.map((note) => note.code) };
}

export async function refusalOf(body: string | Uint8Array, more?: More) {
  const reading = await read(body, more);
  if ("signal" in reading) throw new Error(`Taken as ${reading.signal.status}`);
  return reading.refusal;
}

/** The status, or the refusal's code. */
export const verdictOf = (reading: Reading) => ("signal" in reading ? reading.signal.status : reading.refusal.code);

/** The failure that is stored, whether or not the request is refused. */
export function failureOf(reading: Reading) {
  if ("refusal" in reading) return reading.failure;
  return reading.signal.status === "FAILURE" ? reading.signal : undefined;
}

export const utf16le = (text: string) => Buffer.from(text, "utf16le");
export const utf16be = (text: string) => utf16le(text).swap16();

/** Each part is what follows `Content-Disposition: `, and then its content. */
export function multipart(...parts: [disposition: string, content: string | Buffer][]) {
  const pieces = parts.flatMap(([head, content]) => [
    `--edge\r\nContent-Disposition: ${head}\r\n\r\n`,
    content,
    "\r\n",
  ]);
  return Buffer.concat([...pieces, "--edge--\r\n"].map((piece) => Buffer.from(piece)));
}

export const part = (name: string, content: string): [string, string] => [`form-data; name="${name}"`, content];
