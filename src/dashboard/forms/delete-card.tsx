// Deletes a handle, a key or a webhook, after asking.
import type { Deletion } from "../../client/index.js";
import { confirmAction } from "../parts/action-dialog.js";
import { CommandBlock } from "./cli-equivalent.js";

interface Props {
  noun: string;
  name: string;
  explanation: string;
  /** The command that does the same, without the name. */
  command: string;
  remove: () => Promise<Deletion>;
  /** Where to go afterwards, since the page's subject is gone. */
  next?: string;
}

export function askToDelete({ noun, name, explanation, command, remove, next }: Props): void {
  const askedAt = location.hash;
  confirmAction({
    title: `Delete the ${noun} ${name}?`,
    explanation: `${explanation} This cannot be undone.`,
    fields: <CommandBlock line={{ command, operands: [name] }} />,
    confirm: "Delete",
    destructive: true,
    async run() {
      const { deleted } = await remove();
      if (next !== undefined && location.hash === askedAt) location.replace(next);
      return deleted ? `Deleted the ${noun} ${name}.` : `The ${noun} ${name} had been deleted already.`;
    },
  });
}

export function DeleteCard(props: Props) {
  const title = `Delete this ${props.noun}`;
  return (
    <section class="card stack" aria-label={title}>
      <h2>{title}</h2>
      <p class="muted">{props.explanation}</p>
      <div class="line">
        <button class="dangerous" onClick={() => askToDelete(props)}>
          Delete {props.noun}
        </button>
      </div>
    </section>
  );
}
