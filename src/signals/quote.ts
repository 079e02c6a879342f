import { maskSecrets } from "../text/mask.js";
import { oneLine } from "../text/printable.js";

const QUOTE_LIMIT_CHARACTERS = 64;
const LISTED_LIMIT = 5;

/** The only way in which a sender's text gets into a detail: masked, printable and short. */
export function quote(text: string): string {
  return `"${oneLine(maskSecrets(text), QUOTE_LIMIT_CHARACTERS)}"`;
}

/** The first few of some items, described, and how many more there are. */
export function listSome<Item>(items: readonly Item[], describe: (item: Item) => string): string {
  const listed = items.slice(0, LISTED_LIMIT).map(describe).join(", ");
  return items.length > LISTED_LIMIT ? `${listed} and ${items.length - LISTED_LIMIT} more` : listed;
}

/** $NAME, $?, ${NAME}, $(cmd), $env:NAME, %NAME% or {{ name }}, anywhere in a text. */
const VARIABLE = /\$[A-Za-z_?{(]|%[A-Za-z_]\w{0,63}%|\{\{/;

export function looksUnexpanded(text: string): boolean {
  return VARIABLE.test(text);
}
