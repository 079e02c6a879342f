// Token rows. They are read and changed only under their handle's lock, or in a snapshot with it.
import { randomBytes } from "node:crypto";
import type { Claims } from "../auth/tokens.js";
import type { Sql } from "./database.js";
import type { StoredHandle } from "./rows.js";

/** The `bound_id` of a handle's own token, which may signal as any id. */
export const UNBOUND = "";

export interface TokenRow {
  id: string;
  handle_pk: number;
  bound_id: string;
  signing_key_id: number;
}

function claimsOf({ handle }: StoredHandle, row: TokenRow): Claims {
  return { handleId: handle.id, tokenId: row.id, signingKeyId: row.signing_key_id };
}

export async function findToken(sql: Sql, stored: StoredHandle, boundId: string): Promise<Claims | undefined> {
  const [row] = await sql.find<TokenRow>("tokens", [{ handle_pk: stored.pk, bound_id: boundId }]);
  return row && claimsOf(stored, row);
}

export async function ownToken(sql: Sql, stored: StoredHandle): Promise<Claims> {
  const claims = await findToken(sql, stored, UNBOUND);
  if (claims === undefined) throw new Error(`The handle ${stored.handle.id} has no token.`);
  return claims;
}

/** A new token, under the newest signing key. */
export async function addToken(sql: Sql, stored: StoredHandle, boundId: string): Promise<Claims> {
  const [row] = await sql.query<TokenRow>(
    `INSERT INTO tokens (id, handle_pk, bound_id, signing_key_id)
     VALUES (?, ?, ?, (SELECT max(id) FROM signing_keys)) RETURNING *`,
    [randomBytes(9).toString("base64url"), stored.pk, boundId],
  );
  if (row === undefined) throw new Error("The token was not stored.");
  return claimsOf(stored, row);
}

export function boundTokensOf(sql: Sql, { pk }: StoredHandle): Promise<TokenRow[]> {
  return sql.query<TokenRow>("SELECT * FROM tokens WHERE handle_pk = ? AND bound_id <> ? ORDER BY bound_id", [
    pk,
    UNBOUND,
  ]);
}
