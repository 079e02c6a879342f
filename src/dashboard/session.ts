// Who is signed in: the stored API key, and the clients and project that every page works with.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Client, type Caller } from "../client/index.js";
import { parseJson } from "../text/json.js";

export interface Session {
  readonly client: Client;
  /** This is not bound to the project on show, so it can search all that the key reaches. */
  readonly allProjectsClient: Client;
  readonly caller: Caller;
  readonly project: string;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (session === null) throw new Error("No page is drawn before signing in.");
  return session;
}

export const useMayWrite = () => useSession().caller.role !== "read";

/** The page's own folder, so that a proxy's path prefix is kept. */
export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

/** After this long with no answer, the page says that it is out of date. */
const ANSWER_SECONDS = 20;

export function connect(apiKey: string, project?: string): Client {
  return new Client({ url: serverUrl, apiKey, project, parseJson, timeoutSeconds: ANSWER_SECONDS });
}

/** Servers under different prefixes of one host share the browser's storage, and must not get each other's keys. */
const KEY_ITEM = `waitcond key for ${location.pathname}`;

export const readStoredKey = () => sessionStorage.getItem(KEY_ITEM) ?? localStorage.getItem(KEY_ITEM);

/** The key lasts as long as the tab, unless the user asks to be remembered. */
export function storeKey(key: string, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(KEY_ITEM, key);
}

export function forgetKey(): void {
  sessionStorage.removeItem(KEY_ITEM);
  localStorage.removeItem(KEY_ITEM);
}

/** Calls `signOut` when another tab forgets this remembered key. Gives the way to stop listening. */
export function onKeyForgotten(apiKey: string | null, signOut: () => void): () => void {
  function listen({ key, oldValue, newValue }: StorageEvent) {
    if (key === KEY_ITEM && apiKey !== null && oldValue === apiKey && newValue === null) signOut();
  }
  addEventListener("storage", listen);
  return () => removeEventListener("storage", listen);
}
