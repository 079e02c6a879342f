import type { Signal } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";

export function Notes({ notes }: { notes: Signal["notes"] }) {
  return (
    <>
      {notes.map(({ code, detail }) => (
        <p class="fine">
          <code>{code}</code> {printable(detail)}
        </p>
      ))}
    </>
  );
}
