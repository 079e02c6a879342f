import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import { useEffect, useMemo, useState } from "preact/hooks";
import { ONCE, queryClient, retryInOutage } from "./cache.js";
import { Header } from "./header.js";
import { useScrollRestoration } from "./navigation.js";
import { isKeyRefused, noteAnswer } from "./outage.js";
import { Page } from "./pages.js";
import { ActionDialog, closeActionDialog } from "./parts/action-dialog.js";
import { Loading, OutageNotice } from "./parts/errors.js";
import { clearToast, Toast } from "./parts/toast.js";
import { useRoute, type Route } from "./route.js";
import { connect, forgetKey, onKeyForgotten, readStoredKey, SessionContext, type Session } from "./session.js";
import { SignIn } from "./sign-in.js";

export function App() {
  const route = useRoute();
  const [apiKey, setApiKey] = useState(readStoredKey);
  const [why, setWhy] = useState<Error>();
  const isRefused = isKeyRefused.use();
  useScrollRestoration(route);

  function signOut(reason?: string) {
    forgetKey();
    queryClient.clear();
    closeActionDialog();
    clearToast();
    noteAnswer();
    isKeyRefused.set(false);
    document.title = "waitcond";
    setWhy(reason === undefined ? undefined : new Error(reason));
    setApiKey(null);
  }

  useEffect(() => onKeyForgotten(apiKey, () => signOut("You signed out in another tab.")), [apiKey]);
  useEffect(() => {
    if (isRefused) signOut("The server no longer accepts your key. Sign in again.");
  }, [isRefused]);

  if (apiKey === null) return <SignIn why={why} onSignIn={setApiKey} />;
  return (
    <QueryClientProvider client={queryClient}>
      <SignedIn key={route.query.get("project")} apiKey={apiKey} route={route} onSignOut={() => signOut()} />
    </QueryClientProvider>
  );
}

function SignedIn({ apiKey, route, onSignOut }: { apiKey: string; route: Route; onSignOut: () => void }) {
  const project = route.query.get("project") ?? undefined;
  const client = useMemo(() => connect(apiKey, project), [apiKey, project]);
  const { data: caller, error } = useQuery({
    ...ONCE,
    queryKey: ["caller of", project],
    queryFn: () => client.whoami(),
    // There is no page yet whose feed would try again.
    refetchInterval: retryInOutage,
  });
  const session = useMemo<Session | undefined>(
    () => caller && { client, allProjectsClient: connect(apiKey), caller, project: project ?? caller.project },
    [client, caller],
  );

  return (
    <SessionContext.Provider value={session ?? null}>
      <Header path={route.path} session={session} onSignOut={onSignOut} />
      <main tabIndex={-1}>
        <OutageNotice />
        {session === undefined ? <Loading error={error} /> : <Page {...route} />}
        {session === undefined && error !== null && project !== undefined && (
          <a href="#/">Go to your key's own project</a>
        )}
        {session !== undefined && (
          <>
            <ActionDialog />
            <Toast />
          </>
        )}
      </main>
    </SessionContext.Provider>
  );
}
