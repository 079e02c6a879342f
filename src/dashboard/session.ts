import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { ApiError, Client, type Caller, type Summary } from "../client/index.js";

export interface Session {
  readonly client: Client;
  readonly caller: Caller;
  readonly project: string;
  readonly summary: Summary;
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

/** Keeps the digits of a long number in a signal's data, which would otherwise be shown rounded. */
function keepDigits(_name: string, value: unknown, context?: { source: string }): unknown {
  if (typeof value !== "number" || context === undefined || context.source === String(value)) return value;
  return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(context.source);
}

export function connect(apiKey: string, project?: string): Client {
  return new Client({ url: serverUrl, apiKey, project, parseJson: (text) => JSON.parse(text, keepDigits) as unknown });
}

export const hasStatus = (error: Error | undefined, status: number) =>
  error instanceof ApiError && error.status === status;
