import type { Handle } from "../../client/index.js";
import { useMayWrite } from "../session.js";
import { cancel, extend, reset, signalByHand, start, type OpenAction } from "./actions.js";

export function ActionButtons({ handle, open }: { handle: Handle; open: OpenAction }) {
  if (!useMayWrite()) return null;
  const pending = handle.state === "pending";
  const held = pending && handle.deadline === null;
  const offered = [
    ["Extend", extend, pending && !held],
    ["Start", start, held],
    ["Reopen", start, !pending && handle.state !== "succeeded"],
    ["Signal by hand", signalByHand, true],
    ["Cancel", cancel, pending],
    ["Reset", reset, true],
  ] as const;
  return (
    <div class="line" role="group" aria-label="Actions">
      {offered.map(
        ([label, action, applies]) =>
          applies && (
            <button key={label} onClick={() => open(action(handle))}>
              {label}
            </button>
          ),
      )}
    </div>
  );
}
