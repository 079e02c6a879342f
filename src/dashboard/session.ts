import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { ApiError, Client, type Caller } from "../client/index.js";
import { parseJson } from "../text/json.js";

export interface Session {
  readonly client: Client;
  /** This is not bound to the project on show, so it can search all that the key reaches. */
  readonly unboundClient: Client;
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

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;
