/**
 * Estimates how many values a JSON text holds, without building any. Parsing costs by the value, not by the byte:
 * a few MiB of brackets become hundreds in memory.
 */
export function countJsonValues(text: string): number {
  let count = 1;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (character === "," || character === "[" || character === "{") {
      count++;
    }
  }
  return count;
}
