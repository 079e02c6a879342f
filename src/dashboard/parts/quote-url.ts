/** A URL as one word that reads the same in sh and PowerShell. */
export const quoteUrl = (url: string) => `'${url.replaceAll("'", "%27")}'`;
