// Asks before an action, runs it, and tells what came of it.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Client } from "../../client/index.js";
import { reload } from "../cache.js";
import { focusMain } from "../navigation.js";
import { useSession } from "../session.js";
import { createStore } from "../store.js";
import { ErrorNotice } from "./errors.js";
import { handleSubmit, type ReadField } from "./inputs.js";
import { clearToast, showToast } from "./toast.js";

export interface Action {
  readonly title: string;
  readonly explanation: ComponentChildren;
  readonly fields?: ComponentChildren;
  readonly confirm: string;
  readonly destructive?: boolean;
  /** Gives what came of it, in a sentence or two. */
  readonly run: (client: Client, readField: ReadField) => Promise<string>;
}

const REDRAWN_MS = 100;

const asked = createStore<Action | undefined>(undefined);

/** Opens the dialog that asks whether to run this action. */
export function confirmAction(action: Action): void {
  clearToast();
  asked.set(action);
}

export const closeActionDialog = () => asked.set(undefined);

// A question is about the page on which it was asked.
addEventListener("popstate", closeActionDialog);

/** It stays open when the action is refused, so that nothing typed is lost. */
function OpenDialog({ action }: { action: Action }) {
  const { client } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function run(readField: ReadField) {
    if (busy) return;
    setBusy(true);
    try {
      showToast(await action.run(client, readField));
      dialog.current?.close();
    } catch (thrown) {
      if (dialog.current?.open === true) setError(thrown as Error);
      else showToast({ title: action.title, error: thrown as Error });
      setBusy(false);
    }
    await reload();
    // The button that had the focus may be gone with the state that it was for.
    setTimeout(() => document.activeElement === document.body && focusMain(), REDRAWN_MS);
  }

  // The browser tells of a closing late, when the next question may have been asked.
  const onClose = () => asked.get() === action && closeActionDialog();
  return (
    <dialog ref={dialog} class="card" aria-label={action.title} onClose={onClose}>
      <form class="stack" onSubmit={handleSubmit(run)}>
        <h2>{action.title}</h2>
        <p class="muted">{action.explanation}</p>
        {action.fields}
        <ErrorNotice error={error} />
        <div class="line">
          <button type="button" class="last" onClick={() => dialog.current?.close()}>
            Back
          </button>
          <button class={action.destructive ? "primary destructive" : "primary"} aria-disabled={busy}>
            {action.confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function ActionDialog() {
  const action = asked.use();
  return action && <OpenDialog key={action} action={action} />;
}
