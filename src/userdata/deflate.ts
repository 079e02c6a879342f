// A gzip writer (RFC 1951 and 1952) that spends time to save about 5% over fflate's best. It finds the cheapest way
// through all the matches, under the codes that the last way gave, and repeats that. It uses whole numbers only, so
// its bytes are the same everywhere.
import { gzipSync } from "fflate";

const { clz32, floor, max, min } = Math;

const WINDOW_BYTES = 32_768;
const [SHORTEST_MATCH, LONGEST_MATCH] = [3, 258];
const CANDIDATE_LIMIT = 256;
const ROUNDS = 5;
const END_OF_BLOCK = 256;
/** The order in which a block gives the lengths of the codes that its other codes' lengths are written in. */
const HEADER_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/** A literal byte is a step of length 1. */
interface Step {
  readonly length: number;
  readonly distance: number;
}

/** A symbol, and the bits that follow its code. */
interface Coded {
  readonly symbol: number;
  readonly extra: number;
  readonly extraBits: number;
}

type Field = readonly [value: number, bits: number];

const item = (list: ArrayLike<number>, index: number) => list[index] ?? 0;

/** Lengths and distances are grouped in ranges that double in width after every 2 ** `steps` symbols. */
function codeRange(value: number, steps: number, firstSymbol: number): Coded {
  const extraBits = max(0, 31 - clz32(value) - steps);
  const symbol = firstSymbol + (extraBits << steps) + (value >> extraBits);
  return { symbol, extra: value & ((1 << extraBits) - 1), extraBits };
}

const plain = (symbol: number): Coded => ({ symbol, extra: 0, extraBits: 0 });
const codeDistance = (distance: number) => codeRange(distance - 1, 1, 0);
const codeLength = (length: number) => (length === LONGEST_MATCH ? plain(285) : codeRange(length - 3, 2, 257));

/** Lists, for each place, the nearest match of each length that is longer than any nearer one. */
function findMatches(bytes: Buffer): Step[][] {
  const places = new Map<number, number[]>();
  return Array.from(bytes, (_, at) => {
    const matches: Step[] = [];
    const limit = min(LONGEST_MATCH, bytes.length - at);
    if (limit < SHORTEST_MATCH) return matches;
    const key = bytes.readUIntBE(at, SHORTEST_MATCH);
    const earlier = places.get(key) ?? [];
    let best = 0;
    for (let index = earlier.length - 1; index >= max(0, earlier.length - CANDIDATE_LIMIT); index--) {
      const from = item(earlier, index);
      if (best === limit || at - from > WINDOW_BYTES) break;
      if (bytes[from + best] !== bytes[at + best]) continue;
      let length = 0;
      while (length < limit && bytes[from + length] === bytes[at + length]) length++;
      if (length > best) matches.push({ length: (best = length), distance: at - from });
    }
    earlier.push(at);
    places.set(key, earlier);
    return matches;
  });
}

/** Gives the length of each symbol's Huffman code, none over `limit`, by the package-merge method. */
function chooseCodeLengths(used: readonly Coded[], symbolCount: number, limit: number): number[] {
  const counts = new Array<number>(symbolCount).fill(0);
  for (const { symbol } of used) counts[symbol] = item(counts, symbol) + 1;
  // Decoders want a complete code, which takes two symbols.
  for (const spare of [0, 1]) if (counts.filter(Boolean).length < 2) counts[spare] ||= 1;
  const leaves = counts.map((weight, symbol) => ({ weight, symbols: [symbol] })).filter(({ weight }) => weight > 0);
  let packages: typeof leaves = [];
  for (let level = 0; level < limit; level++) {
    const sorted = [...leaves, ...packages].sort((a, b) => a.weight - b.weight);
    packages = sorted.flatMap((second, index) => {
      const first = index % 2 === 1 ? sorted[index - 1] : undefined;
      return first ? [{ weight: first.weight + second.weight, symbols: first.symbols.concat(second.symbols) }] : [];
    });
  }
  const lengths = counts.fill(0);
  for (const { symbols } of packages.slice(0, leaves.length - 1))
    for (const symbol of symbols) lengths[symbol] = item(lengths, symbol) + 1;
  return lengths;
}

/** Gives a function that writes a symbol in the canonical code of these lengths. Codes go with their first bit lowest. */
function makeEncoder(lengths: readonly number[]): (coded: Coded) => Field {
  const codes: number[] = [];
  for (let [bits, next] = [1, 0]; bits <= 15; bits++, next *= 2)
    for (const [symbol, length] of lengths.entries()) {
      if (length !== bits) continue;
      let reversed = 0;
      for (let bit = 0; bit < bits; bit++) reversed = (reversed << 1) | ((next >> bit) & 1);
      codes[symbol] = reversed;
      next++;
    }
  return ({ symbol, extra, extraBits }) => [
    item(codes, symbol) | (extra << item(lengths, symbol)),
    item(lengths, symbol) + extraBits,
  ];
}

function writeHeader(literalLengths: readonly number[], distanceLengths: readonly number[]): Field[] {
  const trim = (lengths: readonly number[], least: number) =>
    lengths.slice(0, max(least, lengths.findLastIndex(Boolean) + 1));
  const [literals, distances] = [trim(literalLengths, 257), trim(distanceLengths, 1)];
  const all = [...literals, ...distances];
  const runs: Coded[] = [];
  for (let at = 0, run; at < all.length; at += run) {
    const length = item(all, at);
    for (run = 1; all[at + run] === length && run < (length === 0 ? 138 : 6);) run++;
    if (length === 0 && run >= 11) runs.push({ symbol: 18, extra: run - 11, extraBits: 7 });
    else if (length === 0 && run >= 3) runs.push({ symbol: 17, extra: run - 3, extraBits: 3 });
    else if (all[at - 1] === length && run >= 3) runs.push({ symbol: 16, extra: run - 3, extraBits: 2 });
    else [run] = [1, runs.push(plain(length))];
  }
  const runLengths = chooseCodeLengths(runs, HEADER_ORDER.length, 7);
  const ordered = trim(
    HEADER_ORDER.map((symbol) => item(runLengths, symbol)),
    4,
  );
  return [
    [literals.length - 257, 5],
    [distances.length - 1, 5],
    [ordered.length - 4, 4],
    ...ordered.map((length): Field => [length, 3]),
    ...runs.map(makeEncoder(runLengths)),
  ];
}

interface Codes {
  readonly literals: readonly number[];
  readonly distances: readonly number[];
}

/** Finds the steps through `bytes` that take the fewest bits in these codes. */
function findCheapestSteps(bytes: Buffer, matches: readonly Step[][], codes: Codes): Step[] {
  // A symbol with no code yet is given a dear one.
  const price = (lengths: readonly number[], { symbol, extraBits }: Coded) => (item(lengths, symbol) || 12) + extraBits;
  const lengthPrices = Array.from({ length: LONGEST_MATCH + 1 }, (_, length) =>
    length < SHORTEST_MATCH ? 0 : price(codes.literals, codeLength(length)),
  );
  const costs = new Int32Array(bytes.length + 1);
  const best: Step[] = new Array<Step>(bytes.length);
  for (let at = bytes.length - 1; at >= 0; at--) {
    let cost = price(codes.literals, plain(item(bytes, at))) + item(costs, at + 1);
    let [chosenLength, chosenDistance, length] = [1, 0, SHORTEST_MATCH];
    for (const match of matches[at] ?? []) {
      // In a long run, trying every shorter length would take most of the time and gain next to nothing.
      if (match.length === LONGEST_MATCH) length = max(length, min(LONGEST_MATCH, bytes.length - at));
      const distancePrice = price(codes.distances, codeDistance(match.distance));
      for (; length <= match.length && at + length <= bytes.length; length++) {
        const total = distancePrice + item(lengthPrices, length) + item(costs, at + length);
        if (total <= cost) [cost, chosenLength, chosenDistance] = [total, length, match.distance];
      }
    }
    costs[at] = cost;
    best[at] = { length: chosenLength, distance: chosenDistance };
  }
  const steps: Step[] = [];
  for (let at = 0, step; (step = best[at]) !== undefined; at += step.length) steps.push(step);
  return steps;
}

function writeBlock(bytes: Buffer, matches: readonly Step[][]): Field[] {
  let codes: Codes = { literals: new Array<number>(286).fill(6), distances: new Array<number>(30).fill(5) };
  let [literals, distances]: [Coded[], (Coded | undefined)[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const steps = findCheapestSteps(bytes, matches, codes);
    let at = 0;
    literals = steps.map(
      ({ length }) => ((at += length), length === 1 ? plain(item(bytes, at - 1)) : codeLength(length)),
    );
    literals.push(plain(END_OF_BLOCK));
    distances = steps.map(({ length, distance }) => (length === 1 ? undefined : codeDistance(distance)));
    const used = distances.filter((distance) => distance !== undefined);
    codes = { literals: chooseCodeLengths(literals, 286, 15), distances: chooseCodeLengths(used, 30, 15) };
  }
  const [writeLiteral, writeDistance] = [makeEncoder(codes.literals), makeEncoder(codes.distances)];
  const body = literals.flatMap((literal, index) => {
    const distance = distances[index];
    return distance === undefined ? [writeLiteral(literal)] : [writeLiteral(literal), writeDistance(distance)];
  });
  return writeHeader(codes.literals, codes.distances).concat(body);
}

function packBits(fields: readonly Field[]): Buffer {
  const bytes: number[] = [];
  let [pending, pendingBits] = [0, 0];
  for (const [value, bits] of fields) {
    pending += value * 2 ** pendingBits;
    for (pendingBits += bits; pendingBits >= 8; pendingBits -= 8) {
      bytes.push(pending % 256);
      pending = floor(pending / 256);
    }
  }
  return Buffer.from(pendingBits > 0 ? [...bytes, pending] : bytes);
}

/** Compresses the texts as one. Each gets codes of its own, which pays where they differ in kind. */
export function gzipTightly(texts: readonly string[]): Buffer {
  const parts = texts.map((text) => Buffer.from(text));
  const whole = Buffer.concat(parts);
  const matches = findMatches(whole);
  const blocks = parts.flatMap((part, index): Field[] => [
    [Number(index === parts.length - 1), 1],
    [2, 2],
    ...writeBlock(part, matches.splice(0, part.length)),
  ]);
  // The frame, with its checksum, does not depend on how the text is compressed.
  const frame = gzipSync(whole, { level: 0, mtime: 0 });
  return Buffer.concat([frame.subarray(0, 10), packBits(blocks), frame.subarray(-8)]);
}
