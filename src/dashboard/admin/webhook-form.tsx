// The form that adds a webhook or changes one.
import { useState } from "preact/hooks";
import type { Client, WebhookEvent, WebhookSummary } from "../../client/index.js";
import { webhookEvents } from "../../handles/events.js";
import { hasStatus } from "../api-errors.js";
import { reload } from "../cache.js";
import { CliEquivalent } from "../forms/cli-equivalent.js";
import { FieldError, type FieldTexts } from "../forms/field-errors.js";
import { FieldErrorText, TextField } from "../forms/fields.js";
import { Collapsible, Form, useField } from "../forms/form.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";

const fields: FieldTexts = {
  name: { label: "Name", help: "Such as alerts." },
  url: { label: "URL", placeholder: "https://", help: "Where the server posts each message." },
  events: { label: "Events" },
  socket_path: {
    label: "Socket path",
    help: "Connect to this unix socket on the server. The URL then gives only the Host header and the path.",
  },
};

interface Draft {
  name: string;
  url: string;
  socket_path: string;
  events: readonly WebhookEvent[];
}

function EventsField({ value, onChange }: { value: Draft["events"]; onChange: (events: Draft["events"]) => void }) {
  const { label, error } = useField("events");
  const toggle = (toggled: WebhookEvent) =>
    onChange(webhookEvents.filter((event) => value.includes(event) !== (event === toggled)));
  return (
    <fieldset class={error ? "field invalid" : "field"}>
      <legend>{label}</legend>
      <div class="ticks">
        {webhookEvents.map((event) => (
          <label class="tick">
            <input type="checkbox" name="events" checked={value.includes(event)} onInput={() => toggle(event)} />
            {event}
          </label>
        ))}
      </div>
      <FieldErrorText name="events" />
    </fieldset>
  );
}

/** The route that adds a webhook would replace one of that name without a word. */
async function requireFreeName(client: Client, name: string): Promise<void> {
  // The server cannot judge a name that no path can hold.
  if (/^\.*$/.test(name)) throw new FieldError("name", "Give it a name that begins with a letter or digit.");
  try {
    await client.getWebhook(name);
  } catch (error) {
    if (hasStatus(error, 404)) return;
    throw error;
  }
  throw new FieldError("name", "A webhook has this name already.", {
    href: linkTo(`/webhooks/${name}`),
    text: `Open ${name}`,
  });
}

/** Without `stored`, it adds one. A field that the user has not touched follows what is stored. */
export function WebhookForm({ stored }: { stored?: WebhookSummary }) {
  const { client } = useSession();
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const draft: Draft = {
    name: "",
    url: "",
    events: webhookEvents,
    ...stored,
    socket_path: stored?.socket_path ?? "",
    ...edits,
  };
  const bind = <Name extends keyof Draft>(name: Name) => ({
    name,
    value: draft[name],
    onChange: (value: Draft[Name]) => setEdits((all) => ({ ...all, [name]: value })),
  });
  const [name, url, socketPath, { events }] = [draft.name.trim(), draft.url.trim(), draft.socket_path.trim(), draft];

  async function save(isShown: () => boolean) {
    if (events.length === 0) throw new FieldError("events", "Choose at least one event.");
    if (stored === undefined) await requireFreeName(client, name);
    await client.putWebhook(name, { url, events, socket_path: socketPath || null });
    if (stored === undefined && isShown()) {
      location.assign(linkTo(`/webhooks/${name}`));
      return undefined;
    }
    await reload();
    setEdits((latest) => (latest === edits ? {} : latest));
    return `Saved the webhook ${name}.`;
  }

  const title = stored === undefined ? "New webhook" : "Settings";
  const options = [
    ...(events.length === webhookEvents.length ? [] : ["--events", events.join(",")]),
    ...(socketPath === "" ? [] : ["--socket-path", socketPath]),
  ];
  return (
    <>
      <div class="card stack">
        <h2>{title}</h2>
        <Form
          label={title}
          fields={fields}
          submit={stored === undefined ? "Add webhook" : "Save changes"}
          onSubmit={save}
        >
          {stored === undefined && <TextField {...bind("name")} />}
          <TextField {...bind("url")} />
          <EventsField {...bind("events")} />
          <Collapsible title="More settings">
            <TextField {...bind("socket_path")} />
          </Collapsible>
        </Form>
      </div>
      <CliEquivalent line={{ command: "webhook put", operands: [name || "NAME", url || "URL"], options }} />
    </>
  );
}
