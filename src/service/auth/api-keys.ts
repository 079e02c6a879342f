// Who may call what. Every route of the API passes through `authorize`, and nothing else decides.
import { timingSafeEqual } from "node:crypto";
import { API_KEY_PREFIX, hashApiKey } from "../../auth/api-keys.js";
import { canReach, hasRole, type Caller, type Role } from "../../auth/roles.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import type { SharedReads } from "../limits/shared-reads.js";

/** The holder of WAITCOND_ADMIN_KEY. That key is a setting, so it is never stored in the database. */
export const firstAdmin: Caller = { name: "admin", role: "admin", project: "default", subprojects: false };

function unauthorized(key: string | undefined): ProblemError {
  let detail = "The API key is not one of this server's, or it was deleted.";
  if (key === undefined || key === "") detail = "The request has no API key.";
  else if (key.startsWith("eyJ")) detail = "This is a handle's token, which can do nothing but signal.";
  return new ProblemError(problem("unauthorized", detail));
}

export class ApiKeyCheck {
  readonly #adminHash: Buffer;

  constructor(
    private readonly client: EngineClient,
    private readonly reads: SharedReads,
    adminKey: string,
  ) {
    this.#adminHash = Buffer.from(hashApiKey(adminKey));
  }

  #isAdminKey(key: string): boolean {
    return timingSafeEqual(Buffer.from(hashApiKey(key)), this.#adminHash);
  }

  #find(hash: string): Promise<Caller | undefined> {
    return this.reads.readOnce(`key ${hash}`, () => this.client.query("findApiKey", { hash }));
  }

  looksLikeKey(text: string): boolean {
    return text.startsWith(API_KEY_PREFIX) || this.#isAdminKey(text);
  }

  /** Stored keys are looked up every time, so a deleted one is dead on every node at once. */
  async authorize(key: string | undefined, needed: Role): Promise<Caller> {
    if (key !== undefined && this.#isAdminKey(key)) return firstAdmin;
    const caller = key?.startsWith(API_KEY_PREFIX) ? await this.#find(hashApiKey(key)) : undefined;
    if (caller === undefined) throw unauthorized(key);
    if (hasRole(caller, needed)) return caller;
    throw new ProblemError(
      problem("forbidden", `This needs the role ${needed}, and the key ${caller.name} has ${caller.role}.`),
    );
  }
}

/** Gives the project that a call is about. */
export function resolveProject(caller: Caller, asked: string | undefined): string {
  if (asked === undefined || canReach(caller, asked)) return asked ?? caller.project;
  const detail = `The key ${caller.name} sees only the project ${caller.project}${caller.subprojects ? " and its subprojects" : ""}.`;
  throw new ProblemError(problem("forbidden", detail, { hint: "Leave project out, or use an admin key." }));
}

/** Gives all the projects that a key reaches, or those of them at and below the one that it asked for. */
export function findReach(caller: Caller, asked: string | undefined): { project?: string; withSubprojects: boolean } {
  const isAdmin = hasRole(caller, "admin");
  return { project: asked ?? (isAdmin ? undefined : caller.project), withSubprojects: isAdmin || caller.subprojects };
}

/** Credentials, data, logs and excerpts go into an answer through here alone, so a read key never gets them. */
export function hideFromReadKeys<Secrets extends object>(caller: Caller, secrets: Secrets): Partial<Secrets> {
  return hasRole(caller, "write") ? secrets : {};
}
