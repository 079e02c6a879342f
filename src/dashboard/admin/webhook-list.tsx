// The list of a project's webhooks, and the form that adds one.
import type { WebhookSummary } from "../../client/index.js";
import { webhookEvents } from "../../handles/events.js";
import { printable } from "../../text/sanitize.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { useTitle } from "../navigation.js";
import { LoadError, Loading } from "../parts/errors.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
import { WebhookForm } from "./webhook-form.js";

/** More than a project may have. */
const ALL = 1000;

function WebhookList() {
  const { client } = useSession();
  const { data, error } = useLoad(["webhooks"], (signal) => client.listWebhooks({ limit: ALL, signal }), NOT_KEPT);
  const { ref, items, isBehind } = useStableList<WebhookSummary, HTMLUListElement>(
    data?.items ?? [],
    ({ name }) => name,
  );
  if (data === undefined) return <Loading error={error} />;
  return (
    <>
      <LoadError error={error} />
      <ul class="card rows" ref={ref}>
        {items.length === 0 && <li class="empty">No webhooks yet.</li>}
        {items.map(({ name, url, socket_path, events }) => (
          <li key={name}>
            <a class="name opens" href={linkTo(`/webhooks/${name}`)}>
              {name}
            </a>
            <p>
              <code>{printable(socket_path === null ? url : `${url} through ${socket_path}`)}</code>
            </p>
            <p class="fine">{events.length === webhookEvents.length ? "All events" : events.join(", ")}</p>
          </li>
        ))}
      </ul>
      <PausedNote isBehind={isBehind} />
    </>
  );
}

export function WebhooksPage() {
  const { project } = useSession();
  useProjectFeed();
  useTitle("Webhooks");
  return (
    <>
      <div>
        <h1>Webhooks</h1>
        <p class="muted">
          Each is told when a handle of the project {project} ends, a signal is refused or a machine is lost.
        </p>
      </div>
      <div class="form-page">
        <section class="stack" aria-label="Webhooks">
          <WebhookList />
        </section>
        <div class="stack">
          <WebhookForm />
        </div>
      </div>
    </>
  );
}
