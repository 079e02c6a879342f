const KEPT_MS = 60_000;

/** Has the browser save this as a file. */
export function download(fileName: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
