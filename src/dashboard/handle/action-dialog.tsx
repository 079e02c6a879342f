import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { refresh } from "../live.js";
import { ErrorNotice } from "../parts/error-notice.js";
import { submitTo, type Fields } from "../parts/form.js";
import { useSession } from "../session.js";
import type { Action } from "./actions.js";

interface Props {
  action: Action;
  onDone: (outcome: string) => void;
  onClose: () => void;
}

/** It stays open when the action is refused, so that nothing typed is lost. */
function ActionDialog({ action, onDone, onClose }: Props) {
  const { client } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function run(fields: Fields) {
    setBusy(true);
    try {
      onDone(await action.run(client, fields));
      dialog.current?.close();
    } catch (thrown) {
      setError(thrown as Error);
      setBusy(false);
    }
    refresh();
  }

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
          <button class={action.destructive ? "primary destructive" : "primary"} disabled={busy}>
            {action.confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** `view` is the dialog of the action that is open, and the outcome of the last one. */
export function useActions() {
  const [action, setAction] = useState<Action>();
  const [outcome, setOutcome] = useState<string>();
  const view = (
    <>
      {action && <ActionDialog action={action} onDone={setOutcome} onClose={() => setAction(undefined)} />}
      <div class="outcome" role="status">
        {outcome !== undefined && (
          <p class="card">
            <span>{outcome}</span>
            <button onClick={() => setOutcome(undefined)}>Dismiss</button>
          </p>
        )}
      </div>
    </>
  );
  function open(next: Action) {
    setOutcome(undefined);
    setAction(next);
  }
  return { open, view };
}
