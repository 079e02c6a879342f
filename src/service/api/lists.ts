// A list of a thousand items can hold many mebibytes. So it is read in pieces, each when the caller has taken the last.
// Each piece is of one moment, as the pages of a list are.
import { encodeCursor } from "../../api/paging.js";
import { encodeJson, JsonStream, RawJson } from "./json.js";

export const PIECE_ITEMS = 100;

interface Piece<Position> {
  /** The items' JSON, with commas between them. */
  readonly json: Uint8Array;
  readonly count: number;
  /** Where the list goes on, if it does. */
  readonly next: Position | undefined;
}

/** Gives undefined to end the list early, with a cursor. */
type ReadPiece<Position> = (after: Position, count: number) => Promise<Piece<Position> | undefined>;

export function encodePiece<Position>(items: readonly unknown[], next: Position | undefined): Piece<Position> {
  return { json: Buffer.from(encodeJson(items).join("").slice(1, -1)), count: items.length, next };
}

/** `found` holds one more than `count`, if there are more. */
export function buildPiece<Found, Position>(
  found: readonly Found[],
  count: number,
  getPosition: (found: Found) => Position,
  show: (found: Found) => unknown,
): Piece<Position> {
  const last = found.length > count ? found[count - 1] : undefined;
  return encodePiece(found.slice(0, count).map(show), last === undefined ? undefined : getPosition(last));
}

const OPENING = Buffer.from('{"items":[');
const COMMA = Buffer.from(",");
const close = (next: unknown) => Buffer.from(`],"next":${next === undefined ? "null" : `"${encodeCursor(next)}"`}}`);

async function* readRest<Position>(from: Position, limit: number, read: ReadPiece<Position>) {
  let next: Position | undefined = from;
  for (let left = limit; next !== undefined && left > 0;) {
    const piece: Piece<Position> | undefined = await read(next, Math.min(left, PIECE_ITEMS));
    if (piece === undefined) break;
    if (piece.count > 0) yield [COMMA, piece.json];
    left -= piece.count;
    next = piece.next;
  }
  yield [close(next)];
}

/** Gives the page that begins with this piece. */
export function continueList<Position>(
  { json, count, next }: Piece<Position>,
  limit: number,
  read: ReadPiece<Position>,
) {
  if (next === undefined || count >= limit) return new RawJson([OPENING, json, close(next)]);
  return new JsonStream([OPENING, json], readRest(next, limit - count, read));
}

export async function readList<Position>(
  { cursor, limit }: { cursor?: Position; limit: number },
  read: (after: Position | undefined, count: number) => Promise<Piece<Position>>,
): Promise<RawJson | JsonStream> {
  return continueList(await read(cursor, Math.min(limit, PIECE_ITEMS)), limit, read);
}
