// Small parts of English sentences.

/** Counts a noun, as in "1 signal" or "2 signals". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Formats a whole number, as in "10,000". `toLocaleString` would load ICU, which slows every command's start. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * Formats a machine's id in a sentence. One that is a number gets the word "id", or "3 failed" would read as a count.
 */
export function spokenId(id: string): string {
  return /^\d+$/.test(id) ? `id ${id}` : id;
}
