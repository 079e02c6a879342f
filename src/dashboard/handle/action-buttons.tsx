import type { Fleet } from "../../client/index.js";
import { ask } from "../parts/action-dialog.js";
import { linkTo } from "../route.js";
import { useMayWrite } from "../session.js";
import { cancel, extend, reset, signalByHand, start } from "./actions.js";

export function ActionButtons({ fleet }: { fleet: Fleet }) {
  if (!useMayWrite()) return null;
  const { handle, expected } = fleet;
  const pending = handle.state === "pending";
  const held = pending && handle.deadline === null;
  const offered = [
    ["Extend", extend(handle), pending && !held],
    ["Start", start(fleet), held],
    ["Reopen", start(fleet), !pending && handle.state !== "succeeded"],
    ["Signal by hand", signalByHand(handle, expected !== null), true],
    ["Cancel", cancel(handle), pending],
    ["Reset", reset(handle), true],
  ] as const;
  return (
    <div class="line" role="group" aria-label="Actions">
      {offered.map(
        ([label, action, applies]) =>
          applies && (
            <button key={label} onClick={() => ask(action)}>
              {label}
            </button>
          ),
      )}
      <a class="button" href={linkTo(`/handles/${handle.name}/userdata`)}>
        Userdata
      </a>
      <a class="button" href={linkTo(`/handles/${handle.name}/settings`)}>
        Settings
      </a>
    </div>
  );
}
