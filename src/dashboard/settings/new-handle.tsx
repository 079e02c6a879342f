// The page that creates a handle, and leads on to its userdata.
import { useState } from "preact/hooks";
import { isNameTaken } from "../api-errors.js";
import { useProjectFeed } from "../feed.js";
import { CliEquivalent } from "../forms/cli-equivalent.js";
import { FieldError, type FieldTexts } from "../forms/field-errors.js";
import { TextField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { useTitle } from "../navigation.js";
import { linkTo, linkToHandle } from "../route.js";
import { useSession } from "../session.js";
import { SettingsFields } from "./fields.js";
import { defaultSettings, findChanges, settingFields, toFlags, type Edits } from "./values.js";

const fields: FieldTexts = {
  name: { label: "Name", help: "Letters, digits and . _ : -, such as web. Left empty, the server chooses one." },
  ...settingFields,
};

export function NewHandlePage() {
  const { client, project } = useSession();
  const [typedName, setName] = useState("");
  const [edits, setEdits] = useState<Edits>({});
  useProjectFeed();
  useTitle("New handle");
  const name = typedName.trim() || undefined;
  const changes = findChanges(edits, defaultSettings);
  const isHeld = edits.start?.text === "manual";

  async function create(isShown: () => boolean) {
    if (changes instanceof FieldError) throw changes;
    const { add_labels: labels, ...settings } = changes;
    const handle = await client.createHandle({ name, ...settings, labels }).catch((error: unknown) => {
      if (name === undefined || !isNameTaken(error)) throw error;
      throw new FieldError("name", "A handle has this name already.", {
        href: linkToHandle(name),
        text: `Open ${name}`,
      });
    });
    if (!isShown()) return `Created ${handle.name}.`;
    location.assign(linkTo(`/handles/${handle.name}/userdata`));
    return undefined;
  }

  return (
    <>
      <div>
        <h1>New handle</h1>
        <p class="muted">
          A handle is one thing to wait for: so many machines, within so much time. This one goes in the project{" "}
          {project}.
        </p>
      </div>
      <div class="form-page">
        <div class="card">
          <Form
            label="New handle"
            fields={fields}
            submit="Create handle"
            onSubmit={create}
            aside={
              <span class="muted">
                {isHeld ? "The clock is held until you start it." : "The clock starts at once."} Next, you wrap your
                userdata.
              </span>
            }
          >
            <TextField name="name" value={typedName} onChange={setName} />
            <SettingsFields current={defaultSettings} edits={edits} onEdit={setEdits} />
          </Form>
        </div>
        <CliEquivalent
          line={
            changes instanceof FieldError
              ? changes.message
              : { command: "create", operands: name === undefined ? [] : [name], ...toFlags(changes) }
          }
        />
      </div>
    </>
  );
}
