// The userdata form is kept while the user looks at other pages, since a script that fails is edited and tried again.
import { useDraft } from "../draft.js";
import { emptyInput, type Input } from "./request.js";

interface Draft {
  readonly input: Input;
  /** Stands for the input in a cache key, which cannot hold a file. */
  readonly revision: number;
}

let lastRevision = 0;

export function useUserdataDraft(handle: { id: string }) {
  const [draft, update] = useDraft<Draft>("userdata", handle.id, { input: emptyInput, revision: 0 });
  const onChange = (changes: Partial<Input>) =>
    update(({ input }) => ({ input: { ...input, ...changes }, revision: ++lastRevision }));
  return { ...draft, onChange };
}
