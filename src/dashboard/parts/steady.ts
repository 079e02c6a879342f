// Nothing moves under the pointer, the focus or a selection.
import { useEffect, useRef, useState } from "preact/hooks";

const ENGAGING_EVENTS = ["pointerover", "pointerout", "focusin", "focusout", "selectionchange"];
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
    function look() {
      const box = ref.current;
      setUse(box === null || !isInUse(box) ? "none" : hasSelection(box) ? "selecting" : "pointing");
    }
    // The pseudo-classes change after these events.
    const lookSoon = () => setTimeout(look);
    const stop = new AbortController();
    for (const type of ENGAGING_EVENTS) document.addEventListener(type, lookSoon, { signal: stop.signal });
    lookSoon();
    return () => stop.abort();
  }, []);
  return { ref, isInUse: use !== "none", isSelecting: use === "selecting" };
}

/**
 * Holds a list's order while the element that has `ref` is in use. Items still change in place, unless text is selected.
 * `isBehind` says that something waits, and `hasLeft` that an item is shown as it last was.
 * Another `view`, such as another filter or page, is shown at once.
 */
export function useSteady<Item, Box extends Element = HTMLDivElement>(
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
  const grip = (element: Element | null | undefined) =>
    (anchor = element ? { element, top: measure(element) } : undefined);
  const release = () => grip(null);

  document.addEventListener("pointermove", ({ target, pointerType }) =>
    grip(pointerType === "mouse" ? (target as Element).closest("main :is(a, button, summary)") : null),
  );
  addEventListener("scroll", () => grip(anchor?.element));
  // What the user has asked for may move.
  for (const type of ["click", "keydown", "hashchange", "resize"]) addEventListener(type, release, true);
  new ResizeObserver(() => {
    if (anchor?.element.isConnected !== true) return;
    scrollBy(0, measure(anchor.element) - anchor.top);
    grip(anchor.element);
  }).observe(document.body);
}
