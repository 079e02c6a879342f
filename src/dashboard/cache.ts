// All that pages have loaded, by key. What is on show is loaded again whenever the page's feed has news.
import { onlineManager, QueryCache, QueryClient, useQuery, type UseQueryOptions } from "@tanstack/preact-query";
import { isOutage } from "./api-errors.js";
import { noteAnswer, noteError } from "./outage.js";
import { useSession } from "./session.js";

// The cache puts off every load while it is offline. A hidden tab counts as that, so it asks for nothing.
onlineManager.setEventListener((setOnline) => {
  const follow = () => setOnline(!document.hidden);
  document.addEventListener("visibilitychange", follow);
  follow();
  return () => document.removeEventListener("visibilitychange", follow);
});

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noteError, onSuccess: noteAnswer }),
  // The feed decides when to ask again.
  defaultOptions: { queries: { retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false } },
});

type Key = readonly unknown[];
type LoadOptions<Value> = Omit<UseQueryOptions<Value>, "queryKey" | "queryFn">;

/** For what cannot change, or has all that it depends on in its key. */
export const ONCE = { staleTime: "static" } as const;

/** For what is soon out of date, or is secret. A page that is opened again then waits for the server, and shows nothing old. */
export const NOT_KEPT = { gcTime: 0 } as const;

const RETRY_MS = 1500;

/** A `refetchInterval` for a load that no feed would repeat. */
export const retryInOutage = ({ state }: { state: { error: Error | null } }) => isOutage(state.error) && RETRY_MS;

/** Loads a value of the project on show. `key` must hold every input of `load`. An error keeps the last value. */
export function useLoad<Value>(key: Key, load: (signal: AbortSignal) => Promise<Value>, options?: LoadOptions<Value>) {
  const { project } = useSession();
  return useQuery({ ...options, queryKey: [project, ...key], queryFn: ({ signal }) => load(signal) });
}

/** Loads again all that is on show. It resolves once that is as new as this call, or has failed. */
export async function reload(): Promise<void> {
  // A load that is under way began too early to count.
  await queryClient.refetchQueries({ type: "active", fetchStatus: "fetching" }, { cancelRefetch: false });
  await queryClient.refetchQueries({ type: "active" }, { cancelRefetch: false });
}
