/** Each role may do all that the ones before it may. */
export const roles = ["read", "write", "admin"] as const;
export type Role = (typeof roles)[number];

/** Whose API key came with a request. */
export interface Caller {
  readonly name: string;
  readonly role: Role;
  readonly project: string;
  /** It also reaches each project whose name is that of its own, a full stop, and more. */
  readonly subprojects: boolean;
}

export function hasRole(caller: Caller, needed: Role): boolean {
  return roles.indexOf(caller.role) >= roles.indexOf(needed);
}
