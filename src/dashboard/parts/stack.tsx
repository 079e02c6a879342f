import type { StackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";

/** Gives what a link's `project` must be for a handle, which need not be in the project on show. */
export function useProjectParameter(project: string): string | null {
  return project === useSession().caller.project ? null : project;
}

/** The link stays in the handle's project, since two tenants may give their stacks one name. */
export function StackLink({ stack, project }: { stack: string; project: string }) {
  const href = linkTo("/", { stack, project: useProjectParameter(project) });
  return (
    <a class="stack-link" href={href} title="Show this stack's handles">
      {printable(stack)}
    </a>
  );
}

export function KeptChip({ kept }: Pick<StackResource, "kept">) {
  if (kept === undefined) return null;
  return (
    <span class="chip" title="Heat no longer uses this handle. It is kept as evidence.">
      {printable(kept)}
    </span>
  );
}
