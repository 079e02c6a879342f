/** Every JWT begins with the encoding of `{"alg"` or `{"typ"`, so this also finds one that was cut short. */
const TOKEN = /eyJ(?:hbGci|0eXAi)[\w.-]*/g;
const API_KEY = /wck_[\w-]{8,}/g;

/** Hides tokens and API keys. Mask before cutting: a token that has lost its head can no longer be found. */
export function maskSecrets(text: string): string {
  return text.replace(TOKEN, "[token]").replace(API_KEY, "[key]");
}
