// The tokens table. Its rows are changed only under their handle's lock.
import { randomBytes } from "node:crypto";
import type { Claims } from "../../auth/tokens.js";
import type { Instances } from "../../handles/replacement/instances.js";
import type { Sql } from "../database.js";
import { BATCH_ROWS } from "../statements.js";
import type { StoredHandle } from "./handles.js";

/** The `bound_id` of a handle's own token, which may signal as any id. */
export const UNBOUND = "";

export interface TokenRow {
  readonly id: string;
  readonly handle_pk: number;
  readonly bound_id: string;
  readonly signing_key_id: number;
  /** JSON. */
  readonly revision: string | null;
  /** JSON. */
  readonly instances: string | null;
}

export function toClaims({ handle }: StoredHandle, row: TokenRow): Claims {
  return { handleId: handle.id, tokenId: row.id, signingKeyId: row.signing_key_id };
}

export function findTokensById(sql: Sql, ids: Iterable<string>): Promise<TokenRow[]> {
  return sql.find(
    "tokens",
    [...ids].map((id) => ({ id })),
  );
}

export function findTokens(sql: Sql, { pk }: StoredHandle, boundIds: readonly string[]): Promise<TokenRow[]> {
  return sql.find(
    "tokens",
    boundIds.map((bound_id) => ({ handle_pk: pk, bound_id })),
  );
}

export async function readOwnTokenRow(sql: Sql, stored: StoredHandle): Promise<TokenRow> {
  const [row] = await findTokens(sql, stored, [UNBOUND]);
  if (row === undefined) throw new Error(`The handle ${stored.handle.id} has no token.`);
  return row;
}

export async function readOwnToken(sql: Sql, stored: StoredHandle): Promise<Claims> {
  return toClaims(stored, await readOwnTokenRow(sql, stored));
}

/** Gives the next batch of bound tokens in the order of their ids, and says where the one after it begins, if any does. */
export async function readBoundTokenPage(sql: Sql, { pk }: StoredHandle, afterId = UNBOUND) {
  const text = "SELECT * FROM tokens WHERE handle_pk = ? AND bound_id > ? ORDER BY bound_id LIMIT ?";
  const tokens = await sql.query<TokenRow>(text, [pk, afterId, BATCH_ROWS]);
  return { tokens, nextAfterId: tokens[BATCH_ROWS - 1]?.bound_id };
}

export async function readBoundTokens(sql: Sql, stored: StoredHandle): Promise<TokenRow[]> {
  return sql.query("SELECT * FROM tokens WHERE handle_pk = ? AND bound_id > ? ORDER BY bound_id", [stored.pk, UNBOUND]);
}

const makeTokenId = () => randomBytes(9).toString("base64url");

export interface NewTokenOptions {
  readonly revision?: string;
  /** A revoked token, to make good again in place of a new one. */
  readonly restored?: Claims;
}

/** Makes a token under the newest signing key. */
export async function insertToken(
  sql: Sql,
  { pk }: StoredHandle,
  boundId: string,
  { revision, restored }: NewTokenOptions = {},
): Promise<TokenRow> {
  const id = restored?.tokenId ?? makeTokenId();
  const [row] = await sql.query<TokenRow>(
    `INSERT INTO tokens (id, handle_pk, bound_id, revision, signing_key_id)
     VALUES (?, ?, ?, ?, coalesce(?, (SELECT max(id) FROM signing_keys))) RETURNING *`,
    [id, pk, boundId, revision === undefined ? null : JSON.stringify(revision), restored?.signingKeyId ?? null],
  );
  if (row === undefined) throw new Error("The token was not stored.");
  return row;
}

/** Revokes these tokens, and makes a new one for each, with the same bound id and revision. */
export async function renewTokens(sql: Sql, tokens: readonly TokenRow[]): Promise<void> {
  const [newest] = await sql.query<{ id: number }>("SELECT max(id) AS id FROM signing_keys");
  await deleteTokens(sql, tokens);
  await sql.insert(
    "tokens",
    tokens.map((row) => ({ ...row, id: makeTokenId(), signing_key_id: newest?.id ?? row.signing_key_id })),
  );
}

export const parseRevision = ({ revision }: TokenRow) => (revision === null ? null : (JSON.parse(revision) as string));

/** The machines that were named belong to the last revision. */
export function setRevision(sql: Sql, { id }: TokenRow, revision: string): Promise<void> {
  return sql.update("tokens", "id", [{ id, revision: JSON.stringify(revision), instances: null }]);
}

export const parseInstances = ({ instances }: TokenRow) =>
  instances === null ? undefined : (JSON.parse(instances) as Instances);

/** Writes only the rows that differ. */
export function saveInstances(sql: Sql, changes: readonly { token: TokenRow; instances: Instances | undefined }[]) {
  const rows = changes.flatMap(({ token, instances }) => {
    const json = instances === undefined ? null : JSON.stringify(instances);
    return json === token.instances ? [] : { id: token.id, instances: json };
  });
  return sql.update("tokens", "id", rows);
}

export function rebindTokens(sql: Sql, tokens: readonly { id: string; bound_id: string }[]): Promise<void> {
  return sql.update("tokens", "id", tokens);
}

export function deleteTokens(sql: Sql, tokens: readonly TokenRow[]): Promise<void> {
  return sql.remove(
    "tokens",
    tokens.map(({ id }) => ({ id })),
  );
}
