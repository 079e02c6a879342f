// Shows a handle's labels, and the Heat stack that some of them name.
import type { StackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";

interface LabelsProps {
  labels: Record<string, string>;
  buildLink: (pair: string) => string;
  /** Leaves out the labels that Heat's plug-in gave, for a handle that is shown by its stack and resource. */
  isBrief?: boolean;
}

export function Labels({ labels, buildLink, isBrief = false }: LabelsProps) {
  return (
    <>
      {Object.entries(labels)
        .filter(([key]) => !isBrief || !key.startsWith("heat_"))
        .map(([key, value]) => `${key}=${value}`)
        .map((pair) => (
          <a key={pair} class="chip" href={buildLink(pair)} title="Show the handles with this label">
            {printable(pair)}
          </a>
        ))}
    </>
  );
}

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
