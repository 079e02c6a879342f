// Small parts of English sentences.

/** "1 signal", "2 signals". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A machine's id in a sentence. One that is a number gets the word "id", or "3 failed" would read as a count. */
export function spokenId(id: string): string {
  return /^\d+$/.test(id) ? `id ${id}` : id;
}
