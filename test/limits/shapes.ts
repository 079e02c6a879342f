// Bodies of any size, in the shapes that could cost a parser or a regular expression more than linear time.
import { gzipSync } from "node:zlib";
import { multipart, part, utf16le } from "../signals/support.js";

export interface Shape {
  /** At most `bytes` long. */
  body: (bytes: number) => string | Buffer;
  /** The signal's status, or the refusal's code. */
  verdict: string;
  headers?: { "content-type"?: string; "content-encoding"?: string };
}

const run =
  (head: string, unit: string, tail = "") =>
  (bytes: number) =>
    head + unit.repeat(Math.floor((bytes - Buffer.byteLength(head + tail)) / Buffer.byteLength(unit))) + tail;

const shape = (verdict: string, head: string, unit: string, tail = ""): Shape => ({
  body: run(head, unit, tail),
  verdict,
});

const numbered = (head: string, unit: (digits: string) => string, tail: string) => (bytes: number) => {
  const length = Math.floor((bytes - head.length - tail.length) / unit("000000").length);
  return head + Array.from({ length }, (_, n) => unit(String(n).padStart(6, "0"))).join("") + tail;
};

const PART = '--edge\r\nContent-Disposition: form-data; name="log"';
const LAST_PART = `\r\n${multipart(part("status", "SUCCESS"))}`;
const REPORT = '{"origin":"cloudinit",';

export const shapes: Record<string, Shape> = {
  blanks: shape("invalid_status", "", " "),
  "blanks between two letters": shape("unreadable_body", "a", " ", "b"),
  "one long word": shape("unreadable_body", "", "a"),
  "a long file name": shape("unreadable_body", "@", "a", "\nb"),
  "percent signs and letters": shape("unreadable_body", "", "%a_"),
  "a long number": shape("unreadable_body", "", "1", "x"),
  "many equal JSON members": shape("SUCCESS", "{", '"id":1,', '"id":1}'),
  "many respelled JSON members": shape("SUCCESS", "{", '"ID":1,', '"id":1}'),
  "many respelled statuses": shape("SUCCESS", "{", '"status":"ok",', '"id":1}'),
  "many empty JSON names": shape("unknown_field", "{", '"":0,', '"id":1}'),
  "many unknown JSON members": { body: numbered("{", (n) => `"${n}":0,`, '"id":1}'), verdict: "unknown_field" },
  "a long JSON name": shape("unknown_field", '{"', "a", '":1}'),
  "a status padded inside its name": shape("SUCCESS", '{"sta', "_", 'tus":"ok"}'),
  "many empty objects": shape("SUCCESS", '{"data":[', "{},", "0]}"),
  "many empty objects and a mistake": shape("invalid_json", '{"data":[', "{},", "]}"),
  "open brackets": shape("too_deep", '{"data":', "["),
  "balanced brackets": {
    body: (bytes) => `{"data":${"[".repeat(bytes / 2 - 5)}${"]".repeat(bytes / 2 - 5)}}`,
    verdict: "too_deep",
  },
  "an open string of backslashes": shape("invalid_json", '{"log":"', "\\\\"),
  "an open string of curly quotes": shape("invalid_json", '{"log":"', "” "),
  "a curly quote and blanks": shape("invalid_json", '{"log":"”', " ", "x"),
  "blanks after a semicolon": shape("invalid_json", '{"log":"a";', " ", "x"),
  "a quote and blanks": shape("invalid_json", '"', " ", "x"),
  "comments in JSON": shape("invalid_json", "{", "/**/"),
  "many names without quotes": shape("invalid_json", "{", "a:b,"),
  "many values that open a bracket": shape("invalid_json", "{", "a:[b c,", "}"),
  "many values that open a brace": shape("invalid_json", "{", "log:{ b,", "}"),
  "many logs that open an object": shape("invalid_json", "{", "log:{a:b,", "}"),
  "many objects in a row": shape("invalid_json", "", "{id:1}"),
  "many pasted objects": shape("invalid_json", '{"reason":"', '{"a":"b","reason":"', "}"),
  "many quoted values that never end": shape("invalid_json", "{", "a:'b,", "}"),
  "escaped quotes in broken data": shape("invalid_json", '{"data":{"a":"', '\\"', '"x}}'),
  "quotes and commas": shape("invalid_json", '{"reason":"', '", ', "}"),
  "a reason of escapes": shape("SUCCESS", '{"reason":"', "\\u0000", '"}'),
  "a status of colour codes": shape("invalid_status", "status=", "\u001b[1;"),
  "a status of control codes": shape("invalid_status", "status=", "\u0001"),
  "a status of one open colour code": shape("invalid_status", "status=\u001b[", "1"),
  "a long status": shape("invalid_status", "status=", "a"),
  "an exit code of zeros": shape("SUCCESS", "exit_code=", "0"),
  "an exit code of zeros and a letter": shape("invalid_exit_code", "exit_code=0.", "0", "x"),
  "a long id": shape("invalid_id", "status=ok&id=", "a"),
  "a log of token heads": shape("SUCCESS", "status=ok&log=", "eyJhbGci "),
  "a log of key heads": shape("SUCCESS", "status=ok&log=", "wck_ "),
  "a log of percent escapes": shape("SUCCESS", "status=ok&log=", "%FF"),
  "data of control codes": shape("SUCCESS", "status=ok&data=", "\u0001"),
  ampersands: shape("SUCCESS", "status=ok", "&"),
  "many unknown form fields": shape("unknown_field", "", "a=&"),
  "many escaped form fields": shape("unknown_field", "", "%41=%41&"),
  "many replacement characters": shape("SUCCESS", "status=ok", "&log=%EF%BF%BD"),
  "many stray form fields": shape("unknown_field", "status=ok", "&a"),
  "many host keys": { body: numbered("", (n) => `pub_key_${n}=a&`, "fqdn=a"), verdict: "invalid_status" },
  "many cloud-init results": shape("PROGRESS", REPORT, '"result":0,', '"name":"a"}'),
  "many cloud-init extras": shape("PROGRESS", REPORT, '"a":0,', '"name":"a"}'),
  "many parts": shape("unreadable_body", "", `${PART}\r\n\r\n\r\n`, "--edge--"),
  "a part with many headers": shape("unreadable_body", PART, "\r\nA: b", `\r\n\r\n${LAST_PART}`),
  "a part with many types": shape("SUCCESS", PART, "\r\nContent-Type: a", `\r\n\r\n${LAST_PART}`),
  "a part's type of blanks": shape("SUCCESS", `${PART}\r\nContent-Type: a;`, " ", `\r\n\r\n${LAST_PART}`),
  "a part of near boundaries": shape("SUCCESS", `${PART}\r\n\r\n`, "\r\n--edg", LAST_PART),
  "UTF-16": { body: (bytes) => utf16le(run("\ufeffstatus=ok&log=", "a")(bytes / 2)), verdict: "SUCCESS" },
  "Shift JIS": {
    ...shape("unknown_field", "", "a=%82%A0&"),
    headers: { "content-type": "text/plain; charset=shift_jis" },
  },
  "many empty gzip members": {
    body: (bytes) => Buffer.concat([gzipSync("ok"), ...Array(Math.floor(bytes / 20) - 2).fill(gzipSync(""))]),
    verdict: "SUCCESS",
    headers: { "content-encoding": "gzip" },
  },
};
