// The output table: machines' live output, in pieces that are only ever added at one end and deleted at the other.
import type { Piece } from "../../machines/output.js";
import type { Sql } from "../database.js";

export interface OwnedPiece {
  readonly handlePk: number;
  readonly machinePk: string;
  readonly piece: Piece;
}

interface OutputRow {
  seq: number;
  previous_seq: number;
  machine_pk: string;
  weight: number;
  position: number;
  dropped: number;
  text: string;
}

function parsePiece({ seq, previous_seq, weight, position, dropped, text }: OutputRow): Piece {
  return { seq, previousSeq: previous_seq, weight, position, dropped, text: JSON.parse(text) as string };
}

export function insertPieces(sql: Sql, pieces: readonly OwnedPiece[]): Promise<void> {
  const rows = pieces.map(({ handlePk, machinePk, piece }) => ({
    handle_pk: handlePk,
    seq: piece.seq,
    previous_seq: piece.previousSeq,
    machine_pk: machinePk,
    weight: piece.weight,
    position: piece.position,
    dropped: piece.dropped,
    text: JSON.stringify(piece.text),
  }));
  return sql.insert("output", rows);
}

/** Deletes each machine's pieces that end after the first weight, and at or before the second. */
export async function deletePieces(sql: Sql, ranges: readonly (readonly [machinePk: string, number, number])[]) {
  const text = "DELETE FROM output WHERE machine_pk = ? AND weight > ? AND weight <= ?";
  await Promise.all(ranges.map((range) => sql.query(text, range)));
}

/** Gives one machine's pieces that end after a weight and a position. */
export async function readPieces(sql: Sql, machinePk: string, afterWeight: number, afterPosition: number) {
  const text = "SELECT * FROM output WHERE machine_pk = ? AND weight > ? AND position > ? ORDER BY weight";
  return (await sql.query<OutputRow>(text, [machinePk, afterWeight, afterPosition])).map(parsePiece);
}

/** Gives the next pieces of all of a handle's machines. */
export async function readFeedPieces(sql: Sql, handlePk: number, afterSeq: number, limit: number) {
  const text = "SELECT * FROM output WHERE handle_pk = ? AND seq > ? ORDER BY seq LIMIT ?";
  const rows = await sql.query<OutputRow>(text, [handlePk, afterSeq, limit]);
  return rows.map((row): OwnedPiece => ({ handlePk, machinePk: row.machine_pk, piece: parsePiece(row) }));
}
