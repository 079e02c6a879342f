// The message at the foot of the window, which tells what came of an action even if the user has moved on.
import { focusMain } from "../navigation.js";
import { createStore } from "../store.js";
import { ErrorNotice } from "./errors.js";

const SHOWN_MS = 20_000;

type Message = string | { title: string; error: Error };

const shown = createStore<Message | undefined>(undefined);
let timer: number | undefined;

/** A sentence goes away after a while. An error stays until it is dismissed. */
export function showToast(message: Message): void {
  clearTimeout(timer);
  shown.set(message);
  if (typeof message === "string") timer = window.setTimeout(clearToast, SHOWN_MS);
}

export function clearToast(): void {
  shown.set(undefined);
}

function dismiss() {
  clearToast();
  focusMain();
}

export function Toast() {
  const message = shown.use();
  return (
    <div class="toast" role="status">
      {message !== undefined && (
        <div class="card">
          {typeof message === "string" ? <p>{message}</p> : <ErrorNotice error={message.error} about={message.title} />}
          <button onClick={dismiss}>Dismiss</button>
        </div>
      )}
    </div>
  );
}
