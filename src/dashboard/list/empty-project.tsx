// What the list shows of a project with no handles.
import { Command, quoteUrl } from "../parts/command.js";
import { Loading } from "../parts/errors.js";
import { ProjectButton, useProjectExists } from "../project-switch.js";
import { linkTo } from "../route.js";
import { serverUrl, useMayWrite, useSession } from "../session.js";

function FirstHandle() {
  const { caller, project } = useSession();
  const mayWrite = useMayWrite();
  const query = project === caller.project ? "" : `?project=${encodeURIComponent(project)}`;
  const url = quoteUrl(`${serverUrl}/v1/handles/first${query}`);
  return (
    <section class="card stack welcome">
      <h2>No handles yet</h2>
      <p>A handle waits for machines to report success or failure.</p>
      {mayWrite && (
        <p class="line">
          <a class="button primary" href={linkTo("/new")}>
            New handle
          </a>
          <span class="muted">You then get the line that a machine signals with.</span>
        </p>
      )}
      <h3>{mayWrite ? "Or from a shell" : "Make one from a shell"}</h3>
      <p>
        This one waits ten minutes for one machine. Put {mayWrite ? "your key" : "a write key"} in{" "}
        <code>WAITCOND_API_KEY</code> first.
      </p>
      <Command
        text={`curl -fsS -X PUT -H "Authorization: Bearer $WAITCOND_API_KEY" -H 'Content-Type: application/json' -d '{"timeout": "10m"}' ${url}`}
      />
      {project === "default" && (
        <>
          <p>On the server's own machine, the command finds the key by itself:</p>
          <Command text="waitcond create first --timeout 10m" />
        </>
      )}
      <p class="muted">It will appear here by itself.</p>
    </section>
  );
}

function NoSuchProject() {
  const { project } = useSession();
  const mayWrite = useMayWrite();
  return (
    <section class="card stack welcome">
      <h2>There is no project “{project}”</h2>
      <p>No handle, key or webhook belongs to it. Check the name's spelling and its letter case.</p>
      <div class="line">
        <ProjectButton class="primary">Choose a project</ProjectButton>
        {mayWrite && (
          <a class="button" href={linkTo("/new")}>
            Begin it with a new handle
          </a>
        )}
      </div>
    </section>
  );
}

export function EmptyProject() {
  const { exists, error } = useProjectExists();
  if (exists === undefined) return <Loading error={error} />;
  return exists ? <FirstHandle /> : <NoSuchProject />;
}
