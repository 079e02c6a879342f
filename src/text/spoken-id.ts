/** A machine's id in a sentence. One that is a number gets the word "id", or "3 failed" would read as a count. */
export function spokenId(id: string): string {
  return /^\d+$/.test(id) ? `id ${id}` : id;
}
