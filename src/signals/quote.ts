const LISTED_LIMIT = 5;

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
