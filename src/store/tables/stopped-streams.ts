// The stopped_streams table: the streams of machines that were forgotten or replaced, whose beats are now ignored.
import { foldId } from "../../signals/id.js";
import type { Sql } from "../database.js";
import type { AgingRows } from "../statements.js";

export const stoppedStreamRows: AgingRows = {
  table: "stopped_streams",
  key: "handle_pk, stream",
  where: "TRUE",
  age: "stopped_ms",
};

export type StreamKey = { readonly handle_pk: number; readonly stream: string };

export const toStreamKey = (handle_pk: number, id: string, stream: string): StreamKey => ({
  handle_pk,
  stream: `${stream} ${foldId(id)}`,
});

/** Stopping this key refuses the signals of the machine whose first stream this was. No stream's name has a space. */
export const toSenderKey = (handlePk: number, id: string, sender: string): StreamKey =>
  toStreamKey(handlePk, id, ` ${sender}`);

export function stopStreams(sql: Sql, keys: readonly StreamKey[], stopped_ms: number): Promise<void> {
  const rows = keys.map((key) => ({ ...key, stopped_ms }));
  return sql.insert("stopped_streams", rows, "(handle_pk, stream) DO NOTHING");
}

/** Gives a function that says whether one of these streams was stopped. */
export async function findStoppedStreams(sql: Sql, keys: readonly StreamKey[]) {
  const join = ({ handle_pk, stream }: StreamKey) => `${handle_pk} ${stream}`;
  const stopped = new Set((await sql.find<StreamKey>("stopped_streams", keys)).map(join));
  return (key: StreamKey) => stopped.has(join(key));
}
