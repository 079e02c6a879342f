// Where the user is. It all lives in the URL's hash, so that links work under any path prefix and can be shared.
import { useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  readonly path: string;
  readonly query: URLSearchParams;
}

/** Parameters to set. Null and the empty text remove one. */
type Changes = Record<string, string | readonly string[] | null>;

export function readRoute(): Route {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path || "/", query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useLayoutEffect(() => {
    const follow = () => setRoute(readRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

/** A percent sign that begins no escape stands for itself. */
const decodePart = (part: string) => new URLSearchParams(`=${part.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? "";

/** Gives a path's parts, decoded. */
export const splitPath = (path: string) =>
  path
    .split("/")
    .filter((part) => part !== "")
    .map(decodePart);

function link({ path, query }: Route, changes: Changes): string {
  for (const [name, values] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values ?? []].flat()) if (value !== "") query.append(name, value);
  }
  return query.size === 0 ? `#${path}` : `#${path}?${query.toString()}`;
}

/** A link to this page with some parameters changed. */
export function linkHere(changes: Changes | ((query: URLSearchParams) => Changes)): string {
  const route = readRoute();
  return link(route, typeof changes === "function" ? changes(route.query) : changes);
}

/** A link to another page of the same project. */
export function linkTo(path: string, changes: Changes = {}): string {
  return link({ path, query: new URLSearchParams() }, { project: readRoute().query.get("project"), ...changes });
}

/** A name holds nothing that needs escaping. */
export const linkToHandle = (name: string, changes?: Changes) => linkTo(`/handles/${name}`, changes);

export const linkToMachine = (name: string, id: string, changes?: Changes) =>
  linkTo(`/handles/${name}/machines/${encodeURIComponent(id)}`, changes);

/** Changes parameters without a step in the history, for what changes with each key press. */
export function updateQuery(changes: Changes): void {
  location.replace(linkHere(changes));
}
