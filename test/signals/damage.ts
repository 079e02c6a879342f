// Signals as shells, editors and templates damage them.
import fc from "fast-check";

/** Stands where a failing status has just become legible, so that a cut can be placed before or after it. */
const LEGIBLE = "\ue000";

type Member = [name: string, value: unknown];

/** What scripts paste into a reason. Much of it speaks of a status. */
const phrase = fc.constantFrom(
  "disk full",
  'cannot open "a.conf"',
  'a 5" disk',
  "can't mount",
  "C:\\temp\\new\\",
  "line 1\nline 2",
  "tab\there",
  "100% of $HOME; café 日本",
  "“curly” text",
  "near { or [",
  "[ERROR disk",
  "[ERROR] disk",
  "[1/3, apt",
  "{ oops",
  "{{ name",
  "one, two: three",
  "FAILURE",
  'no "failure" found',
  "status: failed",
  "status=FAILURE",
  "exit_code=1",
  '"status":"FAILURE"',
  '{"status":"FAILURE"}',
  '{"id": "db", "status": "error", "exit_code": 2}',
  "{'unit': 'db', 'status': 'failed'}",
  '{"id":"db","status":"SUCCESS"}',
  "first try, status: FAILURE, exit_code: 1",
  "probe\nstatus: ok",
);
const reason = fc.array(phrase, { minLength: 1, maxLength: 3 }).map((phrases) => `${phrases.join(" then ")} at last`);
const data = fc.constantFrom({ port: 5432 }, { id: "db", status: "FAILURE" }, [{ exit_code: 1 }], "status: failed");

const membersWith = (verdicts: Member[]) =>
  fc
    .tuple(fc.constantFrom(...verdicts), reason, data)
    .chain(([verdict, text, value]) =>
      fc.tuple(
        fc.shuffledSubarray<Member>([
          ["id", "web-12"],
          ["data", value],
        ]),
        fc.nat(2),
        fc.nat(3),
        fc.constant([verdict, ["reason", text]] as Member[]),
      ),
    )
    .map(([others, reasonAt, verdictAt, [verdict, text]]) =>
      others.toSpliced(reasonAt, 0, text).toSpliced(verdictAt, 0, verdict),
    );

const layouts = [
  ["{", ":", ",", "}"],
  ["{", ": ", ", ", "}"],
  ["{\r\n  ", ": ", ",\r\n  ", "\r\n}\r\n"],
];

/** `pasted` puts the reason in as a shell does, with nothing escaped. */
function write(members: Member[], [open, colon, comma, close]: string[], pasted: boolean): string {
  const valueOf = ([name, value]: Member) =>
    name === "exit_code" ? value : name === "reason" && pasted ? `"${value}"` : JSON.stringify(value);
  return open + members.map((member) => `"${member[0]}"${colon}${valueOf(member)}`).join(comma) + close;
}

const without = (character: string) => (text: string, at: number) => {
  const places = [...text.matchAll(new RegExp(character, "g"))].map(({ index }) => index);
  const place = places[at % places.length];
  return place === undefined ? text : text.slice(0, place) + text.slice(place + 1);
};

export const damages: Record<string, (text: string, at: number) => string> = {
  "no other": (text) => text,
  "quotes stripped": (text) => text.replaceAll('"', ""),
  "quotes eaten by a shell": (text) => text.replace(/\\?"/g, (quote) => quote.slice(1)),
  "single quotes": (text) => text.replaceAll('"', "'"),
  "curly quotes": (text) => text.replace(/(^|[\s{[:,])"/g, "$1“").replaceAll('"', "”"),
  "quotes escaped": (text) => text.replaceAll('"', '\\"'),
  "quotes doubled": (text) => text.replaceAll('"', '""'),
  "quotes as entities": (text) => text.replaceAll('"', "&quot;"),
  "one quote lost": without('"'),
  "backslashes eaten": (text) => text.replaceAll("\\", ""),
  "wrapped in quotes": (text) => `'${text}'`,
  "encoded twice": (text) => JSON.stringify(text),
  "in an array": (text) => `[${text}]`,
  "in a code block": (text) => `\`\`\`json\n${text}\n\`\`\``,
  "a comment before": (text) => `// the result\n${text}`,
  "a trailing comma": (text) => text.replace(/\s*\}\s*$/, ",}"),
};

const damaged = (verdicts: Member[]) =>
  fc
    .record({
      members: membersWith(verdicts),
      layout: fc.constantFrom(...layouts),
      pasted: fc.boolean(),
      damage: fc.constantFrom(...Object.keys(damages)),
      at: fc.nat(99),
    })
    .map(({ members, layout, pasted, damage, at }) => {
      const [before, ...after] = damages[damage](write(members, layout, pasted), at).split(LEGIBLE);
      return { damage, pasted, text: before + after.join(""), legibleFromByte: Buffer.byteLength(before) };
    });

export const damagedFailure = damaged([
  ["status", `FAIL${LEGIBLE}URE`],
  ["Status", `fail${LEGIBLE}ed`],
  ["exit_code", `1${LEGIBLE}27`],
]);

export const damagedSuccess = damaged([
  ["status", `SUCC${LEGIBLE}ESS`],
  ["exit_code", `0${LEGIBLE}`],
]);
