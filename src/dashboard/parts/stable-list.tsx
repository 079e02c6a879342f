// Keeps a live list from moving while the user points at it, or has the focus or a selection in it. Otherwise a click
// could land on a row that has just taken another's place.
import { useEffect, useRef, useState } from "preact/hooks";

const USE_EVENTS = ["pointerover", "pointerout", "focusin", "focusout", "selectionchange"];
const hasMouse = matchMedia("(hover: hover)");

function hasSelection(element: Element): boolean {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(element, true);
}

/** A focus that came by a click does not count, or the list would stand still long after the pointer has left. */
const isInUse = (element: Element) =>
  (hasMouse.matches && element.matches(":hover")) || element.matches(":has(:focus-visible)") || hasSelection(element);

/** Whether the user is pointing at the element that has this `ref`, or has the focus or a selection in it. */
export function useIsInUse<Box extends Element>() {
  const ref = useRef<Box>(null);
  const [use, setUse] = useState<"none" | "pointing" | "selecting">("none");
  useEffect(() => {
    function update() {
      const box = ref.current;
      setUse(box === null || !isInUse(box) ? "none" : hasSelection(box) ? "selecting" : "pointing");
    }
    // The pseudo-classes change after these events.
    const updateSoon = () => setTimeout(update);
    const stop = new AbortController();
    for (const type of USE_EVENTS) document.addEventListener(type, updateSoon, { signal: stop.signal });
    updateSoon();
    return () => stop.abort();
  }, []);
  return { ref, isInUse: use !== "none", isSelecting: use === "selecting" };
}

/**
 * Holds a list's order while the element that has `ref` is in use. Items still change in place, unless text is selected.
 * `isBehind` says that something waits, and `hasLeft` that an item is shown as it last was.
 * Another `view`, such as another filter or page, is shown at once.
 */
export function useStableList<Item, Box extends Element = HTMLDivElement>(
  items: readonly Item[],
  getKey: (item: Item) => string | number,
  view: unknown = null,
) {
  const { ref, isInUse, isSelecting } = useIsInUse<Box>();
  const last = useRef({ items, view });
  const fresh = new Map(items.map((item) => [getKey(item), item]));
  const isHeld = isInUse && last.current.view === view && last.current.items.length > 0;
  const shown = isHeld
    ? last.current.items.map((item) => (isSelecting ? item : (fresh.get(getKey(item)) ?? item)))
    : items;
  last.current = { items: shown, view };
  const isBehind = shown.length !== items.length || shown.some((item, at) => item !== items[at]);
  return { ref, items: shown, isBehind, hasLeft: (item: Item) => !fresh.has(getKey(item)) };
}

/** When the page grows or shrinks above the link or button that is pointed at, it is scrolled by as much. */
export function anchorToPointer(): void {
  let anchor: { element: Element; top: number } | undefined;
  const measure = (element: Element) => element.getBoundingClientRect().top;
  const setAnchor = (element: Element | null | undefined) =>
    (anchor = element ? { element, top: measure(element) } : undefined);
  const release = () => setAnchor(null);

  document.addEventListener("pointermove", ({ target, pointerType }) =>
    setAnchor(pointerType === "mouse" ? (target as Element).closest("main :is(a, button, summary)") : null),
  );
  addEventListener("scroll", () => setAnchor(anchor?.element));
  // What the user has asked for may move.
  for (const type of ["click", "keydown", "hashchange", "resize"]) addEventListener(type, release, true);
  new ResizeObserver(() => {
    if (anchor?.element.isConnected !== true) return;
    scrollBy(0, measure(anchor.element) - anchor.top);
    setAnchor(anchor.element);
  }).observe(document.body);
}

/** Says why a list is not in its present order. It takes no room, so it moves nothing. */
export function PausedNote({ isBehind }: { isBehind: boolean }) {
  return isBehind ? <p class="held">Changes wait while you are in this list</p> : null;
}
