// Signals in every dialect, most of them a little broken.
import { gzipSync } from "node:zlib";
import type { SignalRequest } from "../../src/signals/signal.js";
import { multipart, part, TOKEN, utf16be, utf16le } from "../signals/support.js";
import { AWKWARD, type Dice } from "./fuzz.js";

type Pair = [name: string, value: string];

const PIECES = [
  ...`{ } [ ] " ' “ : , \\ \\u \\u0000 = & ; ? % %00 %E9 %FF%FE + -- 0 1 null status exit_code id body`.split(" "),
  ...[
    '"status":"FAILURE",',
    '"exit_code":1,',
    '"origin":"cloudinit",',
    '"origin":"curtin",',
    "&status=FAILURE",
    "&exit_code=1",
    "FAILURE",
  ],
  ...["\r\n", "\n", "\r\n\r\n", "\r\n--edge\r\n", "\r\n--edge--", "; filename=a", "[".repeat(64), TOKEN],
  ...["\r\nContent-Type: a/b; charset=utf-16", "\r\nContent-Transfer-Encoding: base64"],
  ...AWKWARD,
];

const VERDICTS: Pair[] = [
  ...["SUCCESS", "FAILURE", "PROGRESS", " ok ", "Failed", "started"].map((word): Pair => ["status", word]),
  ...["0", "1", "00", "-1", "0.0", "0.1", "1e-400"].map((code): Pair => ["exit_code", code]),
  ["Status", "FAILURE"],
  ["Exit-Code", "2"],
];

const STEPS = [
  ...["modules-final", "modules-final/config-scripts-user", "init-network", "cmd-install", "cmd-install/stage-late"],
  ...["subiquity/Install/install/curtin_install/cmd-install", "subiquity/Shutdown/copy_logs_to_target"],
];

function pairsOf({ chance, pick, some }: Dice): Pair[] {
  const other = (): Pair => [
    chance(0.95) ? pick(["id", "UniqueId", "reason", "data", "log"]) : pick(AWKWARD),
    chance(0.6) ? "web-1" : pick(PIECES),
  ];
  return [...some(1, other), ...(chance(0.8) ? [pick(VERDICTS)] : some(2, () => pick(VERDICTS))), ...some(1, other)];
}

const asForm = (pairs: Pair[]) => new URLSearchParams(pairs).toString();

function asJson({ chance }: Dice, pairs: Pair[]): string {
  const valueOf = (text: string) => (/^(?:[-\d[]|null)/.test(text) && chance(0.5) ? text : JSON.stringify(text));
  return `{${pairs.map(([name, text]) => `${JSON.stringify(name)}:${valueOf(text)}`).join(",")}}`;
}

function textOf(dice: Dice): string {
  const { pick, some } = dice;
  return pick([
    () => asJson(dice, pairsOf(dice)),
    () => asJson(dice, pairsOf(dice)),
    () => asForm(pairsOf(dice)),
    () => multipart(...pairsOf(dice).map(([name, text]) => part(name, text))).toString(),
    () => pick(["", "null", "SUCCESS", "FAILURE\n", "ok"]),
    () => asForm([["instance_id", pick(PIECES)], ["hostname", "web-1"], ...some(1, () => pick(VERDICTS))]),
    () =>
      asJson(dice, [
        ["name", pick(STEPS)],
        ["event_type", pick(["finish", "finish", "start"])],
        ["origin", pick(["cloudinit", "curtin"])],
        ["result", pick(["SUCCESS", "WARN", "FAIL"])],
      ]),
    () => some(10, () => pick(PIECES)).join(""),
  ])();
}

export function signalRequest(dice: Dice): SignalRequest {
  const { chance, pick, mutate } = dice;
  const spoil = (bytes: Buffer, odds: number): Buffer => (chance(odds) ? spoil(mutate(bytes, PIECES), odds) : bytes);
  const text = spoil(Buffer.from(textOf(dice)), 0.45);
  const encoded = chance(0.9) ? text : pick([utf16le, utf16be, Buffer.from])(pick(["\ufeff", ""]) + text.toString());
  const isPacked = chance(0.04);
  const query = chance(0.7) ? "" : asForm([...pairsOf(dice), ...(chance(0.2) ? [["body", "log"] as Pair] : [])]);
  return {
    method: "POST",
    userAgent: pick(["curl/8.5.0", "Wget"]),
    announcesBody: true,
    // Only these characters can stand in a request's URL.
    query: spoil(Buffer.from(chance(0.1) ? `accept=boot&${query}` : query), query === "" ? 0 : 0.3)
      .toString("latin1")
      .replace(/[^!-~]/g, ""),
    contentType: chance(0.8)
      ? pick([undefined, "application/json", "multipart/form-data; boundary=edge"])
      : `text/plain; charset=${pick(["utf-8", "utf-16", "latin1", "shift_jis", "nope"])}`,
    contentEncoding: isPacked ? "gzip" : chance(0.01) ? pick(["gzip", "br"]) : undefined,
    body: spoil(isPacked ? gzipSync(encoded) : encoded, 0.05),
  };
}
