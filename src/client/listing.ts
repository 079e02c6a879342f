import type { Page } from "../api/responses.js";

/** Await it for one page, or use `for await` for every item of that page and those after it. */
export type Listing<Item> = Promise<Page<Item>> & AsyncIterable<Item>;

export function listing<Item>(read: (cursor?: string) => Promise<Page<Item>>): Listing<Item> {
  const first = read();
  return Object.assign(first, {
    async *[Symbol.asyncIterator]() {
      let page = await first;
      yield* page.items;
      while (page.next !== null) {
        page = await read(page.next);
        yield* page.items;
      }
    },
  });
}
