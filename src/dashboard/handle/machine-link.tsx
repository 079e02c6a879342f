import { spokenId } from "../../text/wording.js";
import { shortenId } from "../parts/text.js";
import { updateQuery } from "../route.js";

/** An id that opens its machine. */
export function MachineLink({ id }: { id: string }) {
  return (
    <button class="link" onClick={() => updateQuery({ machine: id })}>
      {spokenId(shortenId(id))}
    </button>
  );
}
