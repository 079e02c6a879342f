// The rules for a machine's id, and for the names that the API gives to things.

export const ID_LIMIT_CHARACTERS = 255;

/** The name of a handle, a project, a key or a webhook. */
export const NAME = /^[A-Za-z0-9][\w.:-]{0,199}$/;

const ID = new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${ID_LIMIT_CHARACTERS}}$`, "u");

/** Tells whether a trimmed text can be a signal's id. What passes can be stored as it is in either database. */
export function isValidId(id: string): boolean {
  return ID.test(id);
}

/**
 * Gives the form in which ids are matched against `expect`: letter case and the composition of accents make no
 * difference.
 */
export function foldId(id: string): string {
  return id.toLowerCase().normalize("NFC");
}
