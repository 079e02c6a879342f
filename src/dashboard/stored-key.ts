// The API key lasts as long as the tab, unless the user asks to be remembered.

/** Servers under different prefixes of one host share the browser's storage, and must not get each other's keys. */
const ITEM = `waitcond key for ${location.pathname}`;

export const readStoredKey = () => sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);

export function storeKey(key: string, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(ITEM, key);
}

export function forgetKey(): void {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
}

/** Calls `signOut` when another tab forgets this remembered key. Gives the way to stop listening. */
export function onKeyForgotten(apiKey: string | null, signOut: () => void): () => void {
  function listen({ key, oldValue, newValue }: StorageEvent) {
    if (key === ITEM && apiKey !== null && oldValue === apiKey && newValue === null) signOut();
  }
  addEventListener("storage", listen);
  return () => removeEventListener("storage", listen);
}
