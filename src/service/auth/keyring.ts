// The signing keys in memory. They are only ever added to, so a node that meets a newer one just reads them again.
import type { KeyObject } from "node:crypto";
import QuickLRU from "quick-lru";
import { newSigningKey, deriveSigningKey } from "../../auth/signing-key.js";
import { readSigningKeyId, signToken, verifyToken, type Claims } from "../../auth/tokens.js";
import { StartError } from "../../problems/problem.js";
import type { SigningKeyRow } from "../../engine/engine.js";
import type { EngineClient } from "../engine-client.js";

/** A fleet shares one token, so its signature is checked once. Its row is still checked for every signal. */
const VERIFIED_KEPT = 10_000;

export class Keyring {
  readonly #keys = new Map<number, KeyObject>();
  readonly #verified = new QuickLRU<string, Claims>({ maxSize: VERIFIED_KEPT });
  #nextLoad: Promise<unknown> | undefined;

  private constructor(
    private readonly client: EngineClient,
    private readonly secret: string | undefined,
  ) {}

  /** Makes the first key, or the first with a secret mixed in once there is a secret. */
  static async open(client: EngineClient, secret: string | undefined): Promise<Keyring> {
    const keyring = new Keyring(client, secret);
    const newest = await keyring.#load();
    if (newest === undefined || (secret !== undefined && newest.secret_check === null)) await keyring.#addAfter(newest);
    return keyring;
  }

  /** Reads the keys, and gives the newest. */
  async #load(): Promise<SigningKeyRow | undefined> {
    const rows = await this.client.query("listSigningKeys", undefined);
    for (const row of rows.filter(({ id }) => !this.#keys.has(id))) {
      const key = deriveSigningKey(row, this.secret);
      if (key === undefined) {
        const fault =
          this.secret === undefined
            ? "is not set, but this database needs it"
            : "is not the one that this database has";
        throw new StartError(`WAITCOND_SECRET ${fault}. Set the secret that its tokens were signed with.`);
      }
      this.#keys.set(row.id, key);
    }
    return rows.at(-1);
  }

  async #addAfter(newest: SigningKeyRow | undefined): Promise<SigningKeyRow> {
    await this.client.run("addSigningKey", { id: (newest?.id ?? 0) + 1, ...newSigningKey(this.secret) });
    const added = await this.#load();
    if (added === undefined) throw new Error("The signing key was not stored.");
    return added;
  }

  async rotate(): Promise<SigningKeyRow> {
    return this.#addAfter(await this.#load());
  }

  async #findKey(id: number): Promise<KeyObject | undefined> {
    if (this.#keys.has(id)) return this.#keys.get(id);
    // Those who ask in one turn share a read, and it begins after all of them have asked.
    await (this.#nextLoad ??= new Promise(setImmediate).then(() => {
      this.#nextLoad = undefined;
      return this.#load();
    }));
    return this.#keys.get(id);
  }

  async sign(claims: Claims): Promise<string> {
    const key = await this.#findKey(claims.signingKeyId);
    if (key === undefined) throw new Error(`There is no signing key ${claims.signingKeyId}.`);
    return signToken(claims, key);
  }

  /** Gives undefined unless the signature holds. */
  async verify(token: string): Promise<Claims | undefined> {
    const known = this.#verified.get(token);
    if (known !== undefined) return known;
    const id = readSigningKeyId(token);
    if (id === undefined) return undefined;
    const key = await this.#findKey(id);
    const claims = key && verifyToken(token, id, key);
    if (claims !== undefined) this.#verified.set(token, claims);
    return claims;
  }
}
