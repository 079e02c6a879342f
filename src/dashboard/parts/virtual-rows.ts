// TanStack Virtual has no adapter for Preact. This is one, for a list that scrolls within its own box.
import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

type Options = Pick<VirtualizerOptions<HTMLDivElement, HTMLElement>, "count" | "estimateSize" | "overscan"> & {
  getItemKey?: (index: number) => number;
  initialOffset?: number;
};

/** Give each row `data-index` and the ref `measure`, and put the rows in an element that has `padding` as its style. */
export function useVirtualRows(given: Options) {
  const box = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const options = {
    ...given,
    getScrollElement: () => box.current,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => redraw({}),
    useAnimationFrameWithResizeObserver: true,
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLDivElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());

  const rows = virtualizer.getVirtualItems();
  const padding = {
    paddingTop: `${rows[0]?.start ?? 0}px`,
    paddingBottom: `${virtualizer.getTotalSize() - (rows.at(-1)?.end ?? 0)}px`,
  };
  return { box, rows, padding, virtualizer, measure: virtualizer.measureElement };
}
