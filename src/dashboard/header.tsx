import { submitTo, type Fields } from "./parts/form.js";
import { linkTo } from "./route.js";
import type { Session } from "./session.js";
import { ThemeSwitch } from "./theme.js";

function Project({ session: { caller, project } }: { session: Session }) {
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

export function Header({ path, session, onSignOut }: { path: string; session?: Session; onSignOut: () => void }) {
  const inLog = path === "/rejections";
  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src="assets/icon.svg" alt="" />
        waitcond
      </a>
      <nav aria-label="Pages">
        <a href={linkTo("/")} aria-current={!inLog && "page"}>
          Handles
        </a>
        <a href={linkTo("/rejections")} aria-current={inLog && "page"}>
          Rejections
        </a>
      </nav>
      <div class="account">
        {session !== undefined && (
          <>
            <Project session={session} />
            <span class="chip" title={`Signed in with the key ${session.caller.name}`}>
              {session.caller.role} key
            </span>
          </>
        )}
        <ThemeSwitch />
        <button class="quiet" onClick={onSignOut}>
          Sign out
        </button>
      </div>
    </header>
  );
}
