// Puts the user back where they were when they go Back. The browser cannot, since a page is drawn after it has loaded.
import { useLayoutEffect } from "preact/hooks";
import type { Route } from "./route.js";

const RESTORING_MS = 3000;

interface Place {
  readonly top: number;
  /** The link that had the focus. */
  readonly href: string | null;
}

const places = new Map<number, Place>();
let entry = 0;

history.scrollRestoration = "manual";
// This runs before the next page is drawn.
addEventListener("hashchange", () => {
  places.set(entry, { top: scrollY, href: document.activeElement?.getAttribute("href") ?? null });
});

/** Tries again as the page grows, until it is there or the user takes over. Gives the way to stop. */
function restore({ top, href }: Place): () => void {
  const stop = new AbortController();
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    const link = [...document.querySelectorAll<HTMLElement>("main a")].find((a) => a.getAttribute("href") === href);
    link?.focus({ preventScroll: true });
    if (Math.abs(scrollY - top) < 1 && (href === null || link !== undefined)) stop.abort();
  });
  const abort = () => stop.abort();
  growth.observe(document.body);
  stop.signal.addEventListener("abort", () => growth.disconnect());
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, abort, { signal: stop.signal });
  setTimeout(abort, RESTORING_MS);
  return abort;
}

/** For when the control that has the focus goes away. */
export const focusMain = () => document.querySelector("main")?.focus({ preventScroll: true });

let shownPage: string | undefined;

export function usePlace(route: Route): void {
  useLayoutEffect(() => {
    const page = JSON.stringify([route.path, route.query.get("project")]);
    const isOtherPage = shownPage !== undefined && shownPage !== page;
    shownPage = page;
    entry = typeof history.state === "number" ? history.state : Math.random();
    history.replaceState(entry, "");
    const place = places.get(entry);
    if (place !== undefined) return restore(place);
    if (!isOtherPage) return undefined;
    scrollTo(0, 0);
    // The link that led here is gone, and the Tab key would go on from nowhere.
    if (!document.activeElement?.closest("main")) focusMain();
    return undefined;
  }, [route]);
}
