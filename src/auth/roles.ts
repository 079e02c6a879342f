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

/** Tells whether a project is `ancestor` or one of its subprojects. */
export const isWithin = (project: string, ancestor: string) => `${project}.`.startsWith(`${ancestor}.`);

export function canReach(caller: Caller, project: string): boolean {
  if (hasRole(caller, "admin")) return true;
  return caller.subprojects ? isWithin(project, caller.project) : project === caller.project;
}

export function hasRole(caller: Caller, needed: Role): boolean {
  return roles.indexOf(caller.role) >= roles.indexOf(needed);
}
