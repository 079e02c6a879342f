import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component. Those that `use` it are drawn again when it is set. */
export function createStore<Value>(value: Value) {
  const watchers = new Set<(get: () => Value) => void>();
  const get = () => value;
  return {
    get,
    set(next: Value) {
      value = next;
      for (const watcher of watchers) watcher(get);
    },
    use() {
      const [, redraw] = useState(get);
      useLayoutEffect(() => {
        watchers.add(redraw);
        redraw(get);
        return () => watchers.delete(redraw);
      }, []);
      return value;
    },
  };
}
