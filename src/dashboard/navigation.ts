// What a browser does by itself when it loads a page, and the dashboard must do by hand: set the title, move the focus,
// and go back to the old scroll position on Back.
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Route } from "./route.js";

const RESTORING_MS = 3000;

interface ScrollPosition {
  readonly top: number;
  /** The link that had the focus. */
  readonly href: string | null;
}

const positions = new Map<number, ScrollPosition>();
let entry = 0;

history.scrollRestoration = "manual";
// This runs before the next page is drawn.
addEventListener("hashchange", () => {
  positions.set(entry, { top: scrollY, href: document.activeElement?.getAttribute("href") ?? null });
});

/** Tries again as the page grows, until it is there or the user takes over. Gives the way to stop. */
function restore({ top, href }: ScrollPosition): () => void {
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

/** Moves the focus to the top of the content, as when the control that had it goes away. */
export const focusMain = () => document.querySelector("main")?.focus({ preventScroll: true });

let shownPage: string | undefined;

export function useScrollRestoration(route: Route): void {
  useLayoutEffect(() => {
    const page = JSON.stringify([route.path, route.query.get("project")]);
    const isOtherPage = shownPage !== undefined && shownPage !== page;
    shownPage = page;
    entry = typeof history.state === "number" ? history.state : Math.random();
    history.replaceState(entry, "");
    const position = positions.get(entry);
    if (position !== undefined) return restore(position);
    if (!isOtherPage) return undefined;
    scrollTo(0, 0);
    // The link that led here is gone, and the Tab key would go on from nowhere.
    if (!document.activeElement?.closest("main")) focusMain();
    return undefined;
  }, [route]);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · waitcond`;
  }, [title]);
}
