import { Option } from "commander";
import type { Page, PageQuery } from "../client/index.js";
import { wholeNumber } from "./arguments.js";
import type { ClientCommand } from "./command.js";

export interface PageFlags {
  limit: number;
  all?: boolean;
  cursor?: string;
}

export const LARGEST_PAGE = 1000;

export function addPageOptions(command: ClientCommand): ClientCommand {
  return command
    .option("-n, --limit <n>", "show at most this many", wholeNumber(1), 100)
    .addOption(new Option("--all", "show all, however many").conflicts("limit"))
    .option("--cursor <next>", 'go on from the "next" of an earlier --json answer');
}

/** As many of the server's pages as the flags ask for, joined into one. */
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
