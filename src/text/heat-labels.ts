// Reads the labels with which Heat's plug-in says where a handle belongs. Such a handle's own name is only a UUID.
import { printable } from "./sanitize.js";

export interface StackResource {
  /** The root stack's name. */
  readonly stack: string;
  /** The stack and the resource's path in it, for people. */
  readonly title: string;
  readonly path: string;
  /** Why the handle is kept only as evidence, such as "rolled back". */
  readonly kept: string | undefined;
}

type Labels = Readonly<Record<string, string | undefined>>;

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Gives undefined for a handle that Heat did not make. Those of release 0.1.0 have a resource's name, but no path. */
export function findStackResource(labels: Labels): StackResource | undefined {
  const { heat_stack: stack, heat_resource, heat_path: path = heat_resource, heat_kept: kept } = labels;
  if (!stack || !path) return undefined;
  return { stack, path, kept, title: printable(`${stack} / ${path}`) };
}

/** Gives the labels that a stack's title does not already show. */
export function listOtherLabels(labels: Readonly<Record<string, string>>): [key: string, value: string][] {
  const shown = findStackResource(labels) ? ["heat_stack", "heat_resource", "heat_path", "heat_kept"] : [];
  return Object.entries(labels).filter(([key]) => !shown.includes(key));
}

/** Gives the label that finds a stack's handles. As in Heat, what looks like a UUID is an id. */
export function buildStackLabel(nameOrId: string): string {
  return UUID.test(nameOrId) ? `heat_stack_id=${nameOrId.toLowerCase()}` : `heat_stack=${nameOrId}`;
}
