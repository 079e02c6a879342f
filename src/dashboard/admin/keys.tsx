// The page of API keys. It lists those of every project, since a key's name is unique on the server.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { roles } from "../../auth/roles.js";
import type { ApiKey, NewApiKey, Role } from "../../client/index.js";
import { isNameTaken } from "../api-errors.js";
import { reload, useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { CliEquivalent } from "../forms/cli-equivalent.js";
import { askToDelete } from "../forms/delete-card.js";
import { FieldError, type FieldTexts } from "../forms/field-errors.js";
import { CheckboxField, ChoiceField, TextField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { focusMain, useTitle } from "../navigation.js";
import { Command } from "../parts/command.js";
import { LoadError, Loading } from "../parts/errors.js";
import { Pager, SkipToPager } from "../parts/pager.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { Ago } from "../parts/time.js";
import { useSession } from "../session.js";

const PAGE_KEYS = 50;

const fields: FieldTexts = {
  name: { label: "Name", help: "Who or what uses it, such as ci. The server's log gives this name." },
  role: { label: "Role" },
  project: { label: "Project" },
  subprojects: { label: "Subprojects", help: "Also reach each project that is named PROJECT.ANYTHING." },
};

const POWERS: Record<Role, string> = {
  read: "Sees handles and machines, but no token, data or log.",
  write: "Also creates and changes handles, and sees their tokens, data and logs.",
  admin: "Does everything in every project, and manages keys and webhooks.",
};

function describeReach({ role, project, subprojects }: ApiKey): string {
  if (role === "admin") return `every project, ${project} by default`;
  return subprojects ? `${project} and its subprojects` : project;
}

function NewKey({ made, onDone }: { made: NewApiKey; onDone: () => void }) {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => box.current?.querySelector("button")?.focus(), []);
  function close() {
    onDone();
    focusMain();
  }
  return (
    <section ref={box} class="notice succeeded stack" aria-label={`The new key ${made.name}`}>
      <p>
        <strong>Copy the key {made.name} now.</strong> It is shown only this once.
      </p>
      <Command text={made.key} />
      <div class="line">
        <button onClick={close}>I have saved it</button>
      </div>
    </section>
  );
}

function KeyForm({ onMade }: { onMade: (made: NewApiKey) => void }) {
  const { allProjectsClient, project: shownProject } = useSession();
  const [typedName, setName] = useState("");
  const [role, setRole] = useState<Role>("write");
  const [typedProject, setProject] = useState(shownProject);
  const [isTicked, setTicked] = useState(false);
  const [name, project] = [typedName.trim(), typedProject.trim()];
  const subprojects = isTicked && role !== "admin";

  async function create(isShown: () => boolean) {
    const made = await allProjectsClient.createKey({ name, role, project, subprojects }).catch((error: unknown) => {
      throw isNameTaken(error) ? new FieldError("name", "A key has this name already.") : error;
    });
    if (!isShown()) return `The key ${name} was made after you had left its page. Delete it, and make it again.`;
    onMade(made);
    setName("");
    void reload();
    return undefined;
  }

  const options = ["--role", role, ...(subprojects ? ["--subprojects"] : [])];
  return (
    <>
      <div class="card stack">
        <h2>New key</h2>
        <Form label="New key" fields={fields} submit="Create key" onSubmit={create}>
          <TextField name="name" value={typedName} onChange={setName} />
          <ChoiceField
            name="role"
            choices={roles}
            value={role}
            onChange={(chosen) => setRole(chosen as Role)}
            note={POWERS[role]}
          />
          <TextField name="project" value={typedProject} onChange={setProject} />
          {role !== "admin" && <CheckboxField name="subprojects" value={isTicked} onChange={setTicked} />}
        </Form>
      </div>
      <CliEquivalent line={{ command: "key create", operands: [name || "NAME"], options, project }} />
    </>
  );
}

function KeyList({ cursor, onDeleted }: { cursor: string | null; onDeleted: (name: string) => void }) {
  const { allProjectsClient, caller } = useSession();
  const [deletions, setDeletions] = useState(0);
  const { data, error, refetch } = useLoad(["keys", cursor], (signal) =>
    allProjectsClient.listKeys({ cursor: cursor ?? undefined, limit: PAGE_KEYS, signal }),
  );
  // The user's own deletion shows at once, though the pointer is still on the list.
  const { ref, items, isBehind } = useStableList<ApiKey, HTMLUListElement>(
    data?.items ?? [],
    ({ name }) => name,
    `${deletions} ${cursor ?? ""}`,
  );
  if (data === undefined) return <Loading error={error} />;

  const confirmDeletion = (name: string) =>
    askToDelete({
      noun: "key",
      name,
      explanation:
        name === caller.name
          ? "You are signed in with it, and will be signed out."
          : "Whatever uses it is refused from then on.",
      command: "key delete",
      async remove() {
        const deletion = await allProjectsClient.deleteKey(name);
        onDeleted(name);
        await refetch();
        setDeletions((count) => count + 1);
        return deletion;
      },
    });

  return (
    <>
      <LoadError error={error} />
      <SkipToPager cursor={cursor} next={data.next} />
      <ul class="card rows" ref={ref}>
        {items.length === 0 && (
          <li class="empty">
            {cursor === null ? "No keys yet, besides the server's own admin key." : "No more keys."}
          </li>
        )}
        {items.map((key) => (
          <li key={key.name} class="entry">
            <div>
              <span class="name">{key.name}</span> <span class="chip">{key.role}</span>
              <p class="fine">
                For {describeReach(key)} · made <Ago at={key.created_at} />
                {key.name === caller.name && " · you are signed in with it"}
              </p>
            </div>
            <button class="dangerous" aria-label={`Delete ${key.name}`} onClick={() => confirmDeletion(key.name)}>
              Delete
            </button>
          </li>
        ))}
      </ul>
      <Pager parameter="cursor" cursor={cursor} next={data.next} />
      <PausedNote isBehind={isBehind} />
    </>
  );
}

export function KeysPage({ query }: { query: URLSearchParams }) {
  const [made, setMade] = useState<readonly NewApiKey[]>([]);
  const dismiss = (name: string) => setMade((all) => all.filter((key) => key.name !== name));
  useProjectFeed();
  useTitle("API keys");
  return (
    <>
      <div>
        <h1>API keys</h1>
        <p class="muted">
          The keys of every project. The key named admin is a setting of the server, so it is not listed.
        </p>
      </div>
      {made.map((key) => (
        <NewKey key={key.name} made={key} onDone={() => dismiss(key.name)} />
      ))}
      <div class="form-page">
        <section class="stack" aria-label="Keys">
          <KeyList cursor={query.get("cursor")} onDeleted={dismiss} />
        </section>
        <div class="stack">
          <KeyForm onMade={(key) => setMade((all) => [...all, key])} />
        </div>
      </div>
    </>
  );
}
