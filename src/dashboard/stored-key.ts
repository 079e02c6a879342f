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
