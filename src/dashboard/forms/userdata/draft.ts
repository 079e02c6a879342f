// Keeps the userdata form while the user looks at other pages, since a script that fails is edited and tried again.
// It is kept in the cache, which is emptied on signing out: userdata often holds secrets.
import { useLayoutEffect, useState } from "preact/hooks";
import { queryClient } from "../../cache.js";
import { emptyInput, type Input } from "./request.js";

const KEPT_MS = 3_600_000;
const DRAFTS = "userdata draft";
queryClient.setQueryDefaults([DRAFTS], { gcTime: KEPT_MS, structuralSharing: false });

interface Draft {
  readonly input: Input;
  /** Stands for the input in a cache key, which cannot hold a file. */
  readonly revision: number;
}

let lastRevision = 0;

export function useDraft(handle: { id: string }) {
  const key = [DRAFTS, handle.id];
  const [draft, setDraft] = useState(() => queryClient.getQueryData<Draft>(key) ?? { input: emptyInput, revision: 0 });
  useLayoutEffect(() => void queryClient.setQueryData(key, draft), [draft]);
  const onChange = (changes: Partial<Input>) =>
    setDraft(({ input }) => ({ input: { ...input, ...changes }, revision: ++lastRevision }));
  return { ...draft, onChange };
}
