import { useEffect, useMemo, useState } from "preact/hooks";
import { setClock } from "./clock.js";
import { HandlePage } from "./handle/page.js";
import { Header } from "./header.js";
import { ListPage } from "./list/page.js";
import { useLive } from "./live.js";
import { Loading } from "./parts/error-notice.js";
import { RejectionsPage } from "./rejections/page.js";
import { linkTo, useRoute, type Route } from "./route.js";
import { connect, hasStatus, SessionContext, type Session } from "./session.js";
import { SignIn } from "./sign-in.js";
import { forgetKey, readStoredKey } from "./stored-key.js";

export function App() {
  const route = useRoute();
  const [apiKey, setApiKey] = useState(readStoredKey);
  const [why, setWhy] = useState<Error>();

  function signOut(reason?: Error) {
    forgetKey();
    document.title = "waitcond";
    setWhy(reason);
    setApiKey(null);
  }

  if (apiKey === null) return <SignIn why={why} onSignIn={setApiKey} />;
  return <SignedIn key={route.query.get("project")} apiKey={apiKey} route={route} signOut={signOut} />;
}

function SignedIn({ apiKey, route, signOut }: { apiKey: string; route: Route; signOut: (why?: Error) => void }) {
  const project = route.query.get("project") ?? undefined;
  const client = useMemo(() => connect(apiKey, project), [apiKey, project]);
  const { value: session, error } = useLive<Session>(
    async (previous) => {
      const caller = previous?.caller ?? (await client.whoami());
      const summary = await client.getSummary();
      setClock(summary.now);
      return { client, unboundClient: connect(apiKey), caller, summary, project: project ?? caller.project };
    },
    [client],
  );
  useEffect(() => {
    if (hasStatus(error, 401)) signOut(new Error("The server no longer accepts your key. Sign in again."));
  }, [error]);
  useEffect(() => scrollTo(0, 0), [route.path]);

  return (
    <SessionContext.Provider value={session ?? null}>
      <Header path={route.path} session={session} onSignOut={() => signOut()} />
      <main>
        {session === undefined ? <Loading error={error} /> : <Page {...route} />}
        {session === undefined && error !== undefined && project !== undefined && (
          <a href="#/">Go to your key's own project</a>
        )}
      </main>
    </SessionContext.Provider>
  );
}

function Page({ path, query }: Route) {
  // Some programs escape a name's colons when they pass a link on.
  const name = /^\/handles\/([^/]+)\/?$/.exec(path)?.[1]?.replace(/%3a/gi, ":");
  if (name !== undefined) return <HandlePage key={name} name={name} query={query} />;
  if (path === "/rejections") return <RejectionsPage query={query} />;
  if (path === "/") return <ListPage query={query} />;
  return (
    <p class="empty">
      There is no such page. <a href={linkTo("/")}>Go to the handles.</a>
    </p>
  );
}
