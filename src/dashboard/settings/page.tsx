// The page that changes a handle's settings, or deletes it.
import type { HandleChanges, ShownHandle } from "../../client/index.js";
import { reload } from "../cache.js";
import { CliEquivalent, type CommandLine } from "../forms/cli-equivalent.js";
import { DeleteCard } from "../forms/delete-card.js";
import { useDraft } from "../forms/draft.js";
import { FieldError } from "../forms/field-errors.js";
import { Form } from "../forms/form.js";
import { HandleFrame } from "../forms/handle-frame.js";
import { confirmAction } from "../parts/action-dialog.js";
import { formatNumber } from "../parts/text.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
import { listConsequences } from "./consequences.js";
import { SettingsFields, UnsavedEdits } from "./fields.js";
import { findChanges, settingFields, toFlags, type Edits } from "./values.js";

function buildNotes(edits: Edits) {
  const isCountInDoubt = edits.expect !== undefined && edits.count === undefined;
  return {
    timeout: "A changed timeout runs from the moment that you save.",
    count: isCountInDoubt && <b>Unless a count was ever given, it will follow the ids.</b>,
  };
}

function buildCommand(name: string, changes: HandleChanges | FieldError): CommandLine | string {
  if (changes instanceof FieldError) return changes.message;
  if (Object.keys(changes).length === 0) return "Change a setting to see its command.";
  return { command: "update", operands: [name], ...toFlags(changes) };
}

function SettingsForm({ handle }: { handle: ShownHandle }) {
  const { client } = useSession();
  const [edits, setEdits] = useDraft<Edits>("settings", handle.id, {});
  const { name } = handle;
  const changes = findChanges(edits, handle);

  async function save(given: HandleChanges): Promise<string> {
    const saved = await client.patchHandle(name, given);
    await reload();
    // What was typed while the request was under way stays.
    setEdits((latest) =>
      Object.fromEntries(Object.entries(latest).filter(([, edit]) => !Object.values(edits).includes(edit))),
    );
    if (!saved.changed) return `${name} had these settings already.`;
    const state = saved.state === handle.state ? "" : ` It is now ${saved.state.replace("_", " ")}.`;
    return `Saved.${state} ${name} has ${formatNumber(saved.received)} of the ${formatNumber(saved.count)} that it needs.`;
  }

  async function submit(isShown: () => boolean) {
    if (changes instanceof FieldError) throw changes;
    if (Object.keys(changes).length === 0) return "Nothing was changed, so there is nothing to save.";
    const consequences = listConsequences(name, await client.previewChange(name, changes));
    if (consequences.length === 0) return save(changes);
    if (!isShown()) return `The settings of ${name} were not saved, since they had to be confirmed.`;
    confirmAction({
      title: `Change ${name}?`,
      explanation: consequences.join(" "),
      confirm: "Save anyway",
      destructive: true,
      run: () => save(changes),
    });
    return undefined;
  }

  return (
    <div class="form-page">
      <div class="card">
        <Form
          label="Settings"
          fields={settingFields}
          submit="Save changes"
          onSubmit={submit}
          aside={
            <>
              <button type="button" onClick={() => setEdits(() => ({}))}>
                Discard changes
              </button>
              <span class="muted">The handle keeps its URL and token.</span>
            </>
          }
        >
          <UnsavedEdits edits={edits} current={handle} />
          <SettingsFields current={handle} edits={edits} onEdit={setEdits} notes={buildNotes(edits)} />
        </Form>
      </div>
      <div class="stack">
        <CliEquivalent line={buildCommand(name, changes)} />
        <DeleteCard
          noun="handle"
          name={name}
          explanation="Its results and output go, its token stops working, and whoever waits for it is told that it was cancelled."
          command="delete"
          remove={() => client.deleteHandle(name)}
          next={linkTo("/")}
        />
      </div>
    </div>
  );
}

export function SettingsPage({ name }: { name: string }) {
  return (
    <HandleFrame name={name} title="Settings">
      {(handle) => <SettingsForm handle={handle} />}
    </HandleFrame>
  );
}
