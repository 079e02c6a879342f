import { submitTo, type Fields } from "./parts/form.js";
import { linkTo } from "./route.js";
import type { Session } from "./session.js";

export function ProjectSwitch({ session: { caller, project } }: { session: Session }) {
  function open(fields: Fields) {
    const chosen = fields("project");
    location.assign(linkTo("/", { project: chosen === caller.project ? null : chosen }));
  }

  if (caller.role !== "admin" && !caller.subprojects) return <span class="muted">Project {project}</span>;
  return (
    <form onSubmit={submitTo(open)}>
      <label class="project muted">
        Project
        <input name="project" defaultValue={project} autocapitalize="off" title="Type a project and press Enter" />
      </label>
    </form>
  );
}
