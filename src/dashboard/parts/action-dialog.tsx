// Asks before an action, runs it, and tells what came of it. The outcome is told even if the user has moved on.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Client } from "../../client/index.js";
import { reload } from "../cache.js";
import { focusMain } from "../place.js";
import { useSession } from "../session.js";
import { createStore } from "../store.js";
import { ErrorNotice } from "./error-notice.js";
import { submitTo, type Fields } from "./form.js";

export interface Action {
  readonly title: string;
  readonly explanation: ComponentChildren;
  readonly fields?: ComponentChildren;
  readonly confirm: string;
  readonly destructive?: boolean;
  /** Gives what came of it, in a sentence or two. */
  readonly run: (client: Client, fields: Fields) => Promise<string>;
}

const REDRAWN_MS = 100;
const TOLD_MS = 20_000;

const asked = createStore<Action | undefined>(undefined);
const outcome = createStore<string | { title: string; error: Error } | undefined>(undefined);

export function ask(action: Action): void {
  outcome.set(undefined);
  asked.set(action);
}

/** Shows a message at the foot of the window for a while. An error there stays until it is dismissed. */
export function tell(message: string): void {
  outcome.set(message);
  setTimeout(() => outcome.get() === message && outcome.set(undefined), TOLD_MS);
}

export function clearActions(): void {
  asked.set(undefined);
  outcome.set(undefined);
}

// A question is about the page on which it was asked.
addEventListener("popstate", () => asked.set(undefined));

/** It stays open when the action is refused, so that nothing typed is lost. */
function ActionDialog({ action }: { action: Action }) {
  const { client } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function run(fields: Fields) {
    if (busy) return;
    setBusy(true);
    try {
      tell(await action.run(client, fields));
      dialog.current?.close();
    } catch (thrown) {
      if (dialog.current?.open === true) setError(thrown as Error);
      else outcome.set({ title: action.title, error: thrown as Error });
      setBusy(false);
    }
    await reload();
    // The button that had the focus may be gone with the state that it was for.
    setTimeout(() => document.activeElement === document.body && focusMain(), REDRAWN_MS);
  }

  // The browser tells of a closing late, when the next question may have been asked.
  const onClose = () => asked.get() === action && asked.set(undefined);
  return (
    <dialog ref={dialog} class="card" aria-label={action.title} onClose={onClose}>
      <form class="stack" onSubmit={submitTo(run)}>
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

function dismiss() {
  outcome.set(undefined);
  focusMain();
}

export function Actions() {
  const [action, told] = [asked.use(), outcome.use()];
  return (
    <>
      {action && <ActionDialog key={action} action={action} />}
      <div class="outcome" role="status">
        {told !== undefined && (
          <div class="card">
            {typeof told === "string" ? <p>{told}</p> : <ErrorNotice error={told.error} about={told.title} />}
            <button onClick={dismiss}>Dismiss</button>
          </div>
        )}
      </div>
    </>
  );
}
