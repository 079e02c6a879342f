// Writes a gzip that is about 7% smaller than fflate's, which the Windows agent needs to leave room in EC2's 16 KB.
// fflate takes the longest match at each place. This takes the cheapest way through all matches, and gives each section
// of the text codes of its own. The format is RFC 1951's. It uses whole numbers alone, so every node gives the same bytes.
import { crc32 } from "node:zlib";
import { gzip } from "../text.js";

/** A larger text would take long, and hardly fit EC2 anyway. */
const LIMIT_BYTES = 64 * 1024;
const WINDOW_BYTES = 32_768;
const [SHORTEST_MATCH, LONGEST_MATCH] = [3, 258];
const PLACES_TRIED = 200;
const ROUNDS = 3;

const HEADER = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 3];
const END_OF_BLOCK = 256;
const LENGTH_CODE_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/** A copy of earlier bytes. */
interface Match {
  readonly length: number;
  readonly distance: number;
}

/** A symbol, and the bits that follow its code. */
type Coded = readonly [symbol: number, extra: number, extraBits: number];

/** Lengths and distances have symbols of the same plan: each doubling of the value is split among 2 ** `splitBits`. */
function codeValue(value: number, splitBits: number, firstSymbol: number): Coded {
  const extraBits = Math.max(0, 31 - Math.clz32(value) - splitBits);
  return [firstSymbol + (extraBits << splitBits) + (value >> extraBits), value & ((1 << extraBits) - 1), extraBits];
}

const codeLength = (length: number): Coded => (length === LONGEST_MATCH ? [285, 0, 0] : codeValue(length - 3, 2, 257));
const codeDistance = (distance: number) => codeValue(distance - 1, 1, 0);

/** Gives the matches at each place, nearest first, each longer than the one before. */
function findMatches(bytes: Buffer): Match[][] {
  const placesByStart = new Map<number, number[]>();
  return Array.from(bytes, (_, at) => {
    const matches: Match[] = [];
    if (at + SHORTEST_MATCH > bytes.length) return matches;
    const start = bytes.readUIntBE(at, SHORTEST_MATCH);
    const places = placesByStart.get(start) ?? [];
    let longest = 0;
    for (const place of places.slice(-PLACES_TRIED).reverse()) {
      if (at - place > WINDOW_BYTES || longest === LONGEST_MATCH) break;
      if (bytes[place + longest] !== bytes[at + longest]) continue;
      let length = SHORTEST_MATCH;
      while (length < LONGEST_MATCH && bytes[place + length] === bytes[at + length]) length++;
      if (length > longest) matches.push({ length: (longest = length), distance: at - place });
    }
    places.push(at);
    placesByStart.set(start, places);
    return matches;
  });
}

/** Gives the bits of each symbol's Huffman code. A code always has two symbols, since some readers refuse fewer. */
function findCodeBits(used: readonly Coded[], symbols: number, limitBits: number): number[] {
  const counts = new Array<number>(symbols).fill(0);
  for (const [symbol] of used) counts[symbol] = (counts[symbol] ?? 0) + 1;
  while (counts.filter(Boolean).length < 2) counts[counts.indexOf(0)] = 1;
  // Counting rare symbols as commoner makes the tree flatter, until it is within the limit.
  for (let least = 1; ; least *= 2) {
    const bits = counts.map(() => 0);
    const trees = counts.flatMap((count, symbol) =>
      count ? [{ count: Math.max(count, least), leaves: [symbol] }] : [],
    );
    while (trees.length > 1) {
      const pair = trees.sort((a, b) => a.count - b.count).splice(0, 2);
      const leaves = pair.flatMap((tree) => tree.leaves);
      for (const symbol of leaves) bits[symbol] = (bits[symbol] ?? 0) + 1;
      trees.push({ count: pair.reduce((sum, tree) => sum + tree.count, 0), leaves });
    }
    if (Math.max(...bits) <= limitBits) return bits;
  }
}

/** A section's symbols, of which a length is followed by the next of `distances`, and the bits of their codes. */
interface Block {
  readonly symbols: readonly Coded[];
  readonly distances: readonly Coded[];
  readonly symbolBits: readonly number[];
  readonly distanceBits: readonly number[];
}

/** Finds the matches that would cost the fewest bits in the codes of an earlier round. */
function planBlock(bytes: Buffer, matches: readonly Match[][], earlier?: Block): Block {
  const price = (bits: readonly number[] | undefined, [symbol, , extraBits]: Coded) =>
    extraBits + (bits?.[symbol] === 0 ? 13 : (bits?.[symbol] ?? 6));
  const lengthPrices = Array.from({ length: LONGEST_MATCH + 1 }, (_, length) =>
    length < SHORTEST_MATCH ? 0 : price(earlier?.symbolBits, codeLength(length)),
  );
  const costs = new Int32Array(bytes.length + 1);
  const chosen = new Array<Match | undefined>(bytes.length).fill(undefined);
  for (let at = bytes.length - 1; at >= 0; at--) {
    let least = price(earlier?.symbolBits, [bytes.readUInt8(at), 0, 0]) + (costs[at + 1] ?? 0);
    let length = SHORTEST_MATCH;
    for (const { length: longest, distance } of matches[at] ?? []) {
      const distancePrice = price(earlier?.distanceBits, codeDistance(distance));
      for (; length <= longest && at + length <= bytes.length; length++) {
        const cost = distancePrice + (lengthPrices[length] ?? 0) + (costs[at + length] ?? 0);
        if (cost < least) [least, chosen[at]] = [cost, { length, distance }];
      }
    }
    costs[at] = least;
  }

  const symbols: Coded[] = [];
  const distances: Coded[] = [];
  for (let at = 0; at < bytes.length; at += chosen[at]?.length ?? 1) {
    const match = chosen[at];
    symbols.push(match === undefined ? [bytes.readUInt8(at), 0, 0] : codeLength(match.length));
    if (match !== undefined) distances.push(codeDistance(match.distance));
  }
  symbols.push([END_OF_BLOCK, 0, 0]);
  return {
    symbols,
    distances,
    symbolBits: findCodeBits(symbols, 286, 15),
    distanceBits: findCodeBits(distances, 30, 15),
  };
}

/** A block's head lists the bits of its codes, with 16 for a repeat, and 17 and 18 for runs of zeros. */
function codeRuns(bits: readonly number[]): Coded[] {
  const runs: Coded[] = [];
  for (let at = 0, run; at < bits.length; at += run) {
    const value = bits[at] ?? 0;
    for (run = 1; run < (value === 0 ? 138 : 6) && bits[at + run] === value;) run++;
    if (run < 3 || (value !== 0 && bits[at - 1] !== value)) run = 1;
    if (run === 1) runs.push([value, 0, 0]);
    else runs.push(value !== 0 ? [16, run - 3, 2] : run < 11 ? [17, run - 3, 3] : [18, run - 11, 7]);
  }
  return runs;
}

/** Adds a block to `output`, which has one number for each bit. */
function writeBlock(output: number[], { symbols, distances, symbolBits, distanceBits }: Block, isLast: boolean): void {
  function writeNumber(value: number, bits: number) {
    for (let bit = 0; bit < bits; bit++) output.push((value >> bit) & 1);
  }
  function makeWriter(codeBits: readonly number[]) {
    const codes: number[] = [];
    for (let bits = 1, next = 0; bits <= 15; bits++, next *= 2)
      for (const [symbol, each] of codeBits.entries()) if (each === bits) codes[symbol] = next++;
    return ([symbol, extra, extraBits]: Coded) => {
      for (let bit = (codeBits[symbol] ?? 0) - 1; bit >= 0; bit--) output.push(((codes[symbol] ?? 0) >> bit) & 1);
      writeNumber(extra, extraBits);
    };
  }

  const runs = [...codeRuns(symbolBits), ...codeRuns(distanceBits)];
  const runBits = findCodeBits(runs, LENGTH_CODE_ORDER.length, 7);
  writeNumber(Number(isLast), 1);
  // The block has codes of its own, and lists all three in full.
  writeNumber(2, 2);
  writeNumber(symbolBits.length - 257, 5);
  writeNumber(distanceBits.length - 1, 5);
  writeNumber(runBits.length - 4, 4);
  for (const symbol of LENGTH_CODE_ORDER) writeNumber(runBits[symbol] ?? 0, 3);
  runs.forEach(makeWriter(runBits));

  const [writeSymbol, writeDistance] = [makeWriter(symbolBits), makeWriter(distanceBits)];
  const nextDistances = distances.values();
  for (const coded of symbols) {
    writeSymbol(coded);
    const distance = coded[0] > END_OF_BLOCK ? nextDistances.next().value : undefined;
    if (distance !== undefined) writeDistance(distance);
  }
}

/** Gives the gzip of the sections joined. Each should be of one kind, such as our code or the user's. */
export function gzipSections(sections: readonly string[]): Buffer {
  const pieces = sections.map((section) => Buffer.from(section));
  const bytes = Buffer.concat(pieces);
  if (bytes.length > LIMIT_BYTES) return gzip(sections.join(""));
  const matches = findMatches(bytes);
  const bits: number[] = [];
  for (const [index, piece] of pieces.entries()) {
    const own = matches.splice(0, piece.length);
    let block = planBlock(piece, own);
    for (let round = 1; round < ROUNDS; round++) block = planBlock(piece, own, block);
    writeBlock(bits, block, index === pieces.length - 1);
  }
  const packed = Buffer.alloc(Math.ceil(bits.length / 8) + 8);
  bits.forEach((bit, at) => (packed[at >> 3] = (packed[at >> 3] ?? 0) | (bit << (at & 7))));
  packed.writeUInt32LE(crc32(bytes), packed.length - 8);
  packed.writeUInt32LE(bytes.length, packed.length - 4);
  return Buffer.concat([Buffer.from(HEADER), packed]);
}
