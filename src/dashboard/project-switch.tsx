// The project on show, and for a key that reaches several, the way to another.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { canReach } from "../auth/roles.js";
import type { Caller, Client, Project } from "../client/index.js";
import { NAME } from "../signals/id.js";
import { NOT_KEPT, ONCE, useLoad } from "./cache.js";
import { ErrorNotice } from "./parts/errors.js";
import { handleSubmit } from "./parts/inputs.js";
import { countAll } from "./parts/state.js";
import { formatCount, formatNumber } from "./parts/text.js";
import { linkTo, splitPath, useRoute } from "./route.js";
import { useSession, type Session } from "./session.js";

const SHOWN_PROJECTS = 50;
/** The pages that every project has. From any other, a switch leads to the handles. */
const COMMON_SECTIONS = ["rejections", "webhooks", "keys"];

/** Whether a handle, a key or a webhook names the project on show. Once one does, it is not asked again. */
export function useProjectExists() {
  const { client, caller, project } = useSession();
  const isOwn = project === caller.project;
  const { data, error } = useLoad(
    ["project exists"],
    async (signal) => (await client.listProjects({ limit: 1, signal })).items[0]?.name === project,
    { enabled: !isOwn, staleTime: ({ state }) => (state.data === true ? "static" : 0) },
  );
  return { exists: isOwn || data, error };
}

async function loadProjects(client: Client, signal: AbortSignal): Promise<Project[]> {
  const projects = [];
  for await (const project of client.listProjects({ limit: 1000, signal })) projects.push(project);
  return projects;
}

/** The name as typed comes first, and then those in which something is going on. */
function findMatches(projects: readonly Project[], typed: string): Project[] {
  const rank = ({ name, handles }: Project) => (name === typed ? 0 : handles.pending > 0 ? 1 : 2);
  const part = typed.toLowerCase();
  return projects.filter(({ name }) => name.toLowerCase().includes(part)).sort((a, b) => rank(a) - rank(b));
}

const canOpen = (caller: Caller, name: string) => NAME.test(name) && canReach(caller, name);

function explainNoMatch(caller: Caller, typed: string): string {
  if (canOpen(caller, typed)) return "No project matches.";
  if (NAME.test(typed)) return `No project matches. The name of a new one must begin with “${caller.project}.”`;
  return "No project matches. A name has letters, digits and . _ : - and begins with a letter or a digit.";
}

function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, a")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

function Choice({ project: { name, handles }, href, isShown }: { project: Project; href: string; isShown: boolean }) {
  return (
    <li>
      <a href={href} aria-current={isShown}>
        <span class="project-name">{name}</span>{" "}
        {handles.pending > 0 && <span class="badge pending">{formatNumber(handles.pending)} pending</span>}{" "}
        <span class="fine">{formatCount(countAll(handles), "handle")}</span>
      </a>
    </li>
  );
}

function ProjectDialog({ onClose }: { onClose: () => void }) {
  const { caller, allProjectsClient, project: shown } = useSession();
  const { path, query } = useRoute();
  const dialog = useRef<HTMLDialogElement>(null);
  const [typed, setTyped] = useState("");
  // It is loaded anew for each opening, and then stands still.
  const load = useLoad(["projects"], (signal) => loadProjects(allProjectsClient, signal), { ...ONCE, ...NOT_KEPT });
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const section = COMMON_SECTIONS.find((each) => each === splitPath(path)[0]) ?? "";
  // To a key with subprojects, a link with no project means all of them.
  const linkToProject = (name: string) =>
    linkTo(`/${section}`, { project: name === caller.project && !caller.subprojects ? null : name });
  const isOfAll = caller.subprojects && !query.has("project");
  const matches = findMatches(load.data ?? [], typed);
  const isNew = load.data !== undefined && matches[0]?.name !== typed && canOpen(caller, typed);

  const close = () => dialog.current?.close();
  const closeIfDone = ({ target }: Event) => {
    if (target === dialog.current || (target as Element).closest("a") !== null) close();
  };
  function openFirst() {
    const name = matches[0]?.name ?? typed;
    if (typed === "" || !canOpen(caller, name)) return;
    location.assign(linkToProject(name));
    close();
  }

  return (
    <dialog ref={dialog} class="card projects" aria-label="Projects" onClose={onClose} onClick={closeIfDone}>
      <div class="stack" onKeyDown={moveFocus}>
        <form onSubmit={handleSubmit(openFirst)}>
          <input
            aria-label="Find a project"
            placeholder="Find or begin a project"
            autocapitalize="off"
            spellcheck={false}
            onInput={({ currentTarget }) => setTyped(currentTarget.value.trim())}
          />
          <button type="button" class="quiet" onClick={close}>
            Close
          </button>
        </form>
        <ErrorNotice error={load.error} />
        <ul>
          {caller.subprojects && typed === "" && (
            <li>
              <a href={linkTo("/", { project: null })} aria-current={isOfAll}>
                All projects
              </a>
            </li>
          )}
          {matches.slice(0, SHOWN_PROJECTS).map((project) => (
            <Choice
              key={project.name}
              project={project}
              href={linkToProject(project.name)}
              isShown={project.name === shown && !isOfAll}
            />
          ))}
        </ul>
        <p class="fine" role="status">
          {load.isPending && "Loading…"}
          {load.data !== undefined && matches.length === 0 && explainNoMatch(caller, typed)}
          {matches.length > SHOWN_PROJECTS &&
            `${formatNumber(matches.length - SHOWN_PROJECTS)} more. Type any part of a name to find it.`}
        </p>
        {isNew && caller.role !== "read" && (
          <a href={linkTo("/new", { project: typed })}>Begin the project “{typed}” with a new handle</a>
        )}
      </div>
    </dialog>
  );
}

/** Opens the list of projects. */
export function ProjectButton(props: { class: string; children: ComponentChildren }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button {...props} aria-haspopup="dialog" onClick={() => setIsOpen(true)} />
      {isOpen && <ProjectDialog onClose={() => setIsOpen(false)} />}
    </>
  );
}

export function ProjectSwitch({ session: { caller, project } }: { session: Session }) {
  const { exists } = useProjectExists();
  const { path, query } = useRoute();
  if (caller.role !== "admin" && !caller.subprojects) return <span class="muted">Project {project}</span>;
  const isOfAll = caller.subprojects && !query.has("project") && path === "/";
  return (
    <ProjectButton class="project-switch">
      <span class="muted">Project</span> <span class="project-name">{isOfAll ? "All projects" : project}</span>{" "}
      {exists === false && <span class="badge refused">not in use</span>}
    </ProjectButton>
  );
}
