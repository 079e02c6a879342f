import { spokenId } from "../../text/wording.js";
import { shortId } from "../parts/text.js";
import { amend } from "../route.js";

/** An id that opens its machine. */
export function MachineLink({ id }: { id: string }) {
  return (
    <button class="link" onClick={() => amend({ machine: id })}>
      {spokenId(shortId(id))}
    </button>
  );
}
