// What the fuzzers share. Each case draws from its own seed, so a case's number is enough to make it again.
// FUZZ_SECONDS makes a run long, and SEED makes it another: FUZZ_SECONDS=600 SEED=1 npm test -- test/limits/beat-fuzz
import { seeded } from "../support/random.js";

const SEED = Number(process.env.SEED ?? 20261225);
const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);

export const FUZZ_TIMEOUT_MS = (SECONDS + 120) * 1000;

/** What a detail or a hint must be: one printable line, neither empty nor long. */
export const SENTENCE = /^[^\p{Cc}\p{Cs}\p{Zl}\p{Bidi_Control}]{8,1500}$/u;

/** Text that is awkward for a database, a terminal, a header, a shell or an object's keys. */
export const AWKWARD = [
  ...["", " ", "\0", "a\0b", "\ud800", "a\udc00", "\ufeff", "\ufffd", "\uffff", "😀", "İ", "ß", "e\u0301", "\u202e"],
  ...["\r\nX-Planted: 1", '\n{"event":"planted"}', "\u001b[2J", "\u009b", "\u0085", "\u2028", "\\", "\\u0000", "%"],
  ...["'", '"', "`", "$(x)", "${x}", "{{ x }}", "$&", "?", "$1", "_", "a,b", "{a}", "a=b", "' OR 1=1 --", "<b>"],
  ...["__proto__", "constructor", "toString", "null", "NULL", "eyJhbGci", "wck_abcdefgh", ".", "..", "a/b"],
  ...["0", "-0", "-1", "1.5", "1e3", "1e400", "2147483648", "9007199254740991", "9223372036854775808", "NaN"],
  ...[200, 255, 256, 5000].flatMap((length) => ["x".repeat(length), "😀".repeat(Math.min(length, 600))]),
];

function diceFor(seed: number) {
  const { random, chance, pick } = seeded(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const some = <T>(most: number, make: () => T) => Array.from({ length: below(most + 1) }, make);

  /** One slip: bytes changed, dropped, repeated or cut off, or one of `pieces` put in. */
  function mutate(bytes: Buffer, pieces: readonly string[]): Buffer {
    const at = below(bytes.length + 1);
    const [head, rest] = [bytes.subarray(0, at), bytes.subarray(at)];
    const span = 1 + below(12);
    const parts = pick([
      () => [head],
      () => [rest],
      () => [head, rest.subarray(span)],
      () => [head, Buffer.of(below(256)), rest.subarray(1)],
      () => [head, ...Array(chance(0.9) ? 1 : below(200)).fill(rest.subarray(0, span)), rest],
      () => [head, Buffer.from(pick(pieces)), rest],
      () => [head, Buffer.from(pick(pieces)), rest.subarray(span)],
    ])();
    return Buffer.concat(parts);
  }

  return { chance, pick, below, some, mutate };
}

export type Dice = ReturnType<typeof diceFor>;

/** Runs `quickCases` cases, or as many as fit in FUZZ_SECONDS. Gives how often each outcome came. */
export async function fuzz(title: string, quickCases: number, tryCase: (dice: Dice) => Promise<string>) {
  const outcomes: Record<string, number> = {};
  const endMs = Date.now() + SECONDS * 1000;
  let cases = 0;
  while (cases < quickCases || Date.now() < endMs) {
    const outcome = await tryCase(diceFor(SEED * 1e8 + cases)).catch((error) => {
      throw new Error(`Case ${cases} of SEED=${SEED}: ${error.message}`, { cause: error });
    });
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    cases++;
  }
  if (SECONDS > 0) process.stdout.write(`${title}: ${cases} cases, SEED=${SEED}, ${JSON.stringify(outcomes)}\n`);
  return outcomes;
}
