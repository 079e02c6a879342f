// Keeps what was typed into a handle's form while the user looks at other pages.
// It is kept in the cache, which is emptied on signing out: userdata often holds secrets.
import { useLayoutEffect, useState } from "preact/hooks";
import { queryClient } from "../cache.js";
import { createStore } from "../store.js";

const KEPT_MS = 3_600_000;
const DRAFTS = "draft";
queryClient.setQueryDefaults([DRAFTS], { gcTime: KEPT_MS, structuralSharing: false });

/** An update counts even after the user has left the page, as when a save ends late. */
export function useDraft<Draft>(form: string, handleId: string, empty: Draft) {
  const key = [DRAFTS, form, handleId];
  const [store] = useState(
    () => queryClient.getQueryData<ReturnType<typeof createStore<Draft>>>(key) ?? createStore(empty),
  );
  const draft = store.use();
  useLayoutEffect(() => void queryClient.setQueryData(key, store), [draft]);
  const update = (change: (latest: Draft) => Draft) => store.set(change(store.get()));
  return [draft, update] as const;
}
