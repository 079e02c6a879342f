// The flags of a command that prints a list, and the requests that follow from them.
import { Option, type Command, type OptionValues } from "commander";
import type { Page, PageQuery } from "../client/index.js";
import { wholeNumber } from "./arguments.js";

export interface PageFlags {
  limit: number;
  all?: boolean;
  cursor?: string;
}

export const LARGEST_PAGE = 1000;

export function addPageOptions<Args extends unknown[], Flags extends OptionValues>(command: Command<Args, Flags>) {
  return command
    .option("-n, --limit <n>", "show at most this many items", wholeNumber(1), 100)
    .addOption(new Option("--all", "show every item").conflicts("limit"))
    .option("--cursor <next>", 'continue a list, from the "next" of an earlier --json answer');
}

/** Reads as many of the server's pages as the flags ask for, and joins them into one. */
export async function readPages<Item>(
  { limit, all, cursor }: PageFlags,
  read: (query: PageQuery) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const wanted = all ? Infinity : limit;
  const items: Item[] = [];
  for (;;) {
    const page = await read({ cursor, limit: Math.min(wanted - items.length, LARGEST_PAGE) });
    items.push(...page.items);
    if (page.next === null || items.length >= wanted) return { items, next: page.next };
    cursor = page.next;
  }
}
