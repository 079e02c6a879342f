import { spokenId } from "../../text/wording.js";
import { linkToMachine } from "../route.js";
import { shortenId } from "./text.js";

/** An id, in a sentence, that leads to its machine's page. */
export function MachineLink({ handle, id }: { handle: string; id: string }) {
  return (
    <a class="machine-link" href={linkToMachine(handle, id)}>
      {spokenId(shortenId(id))}
    </a>
  );
}
