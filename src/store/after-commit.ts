/** Calls each listener. One that throws must not make a commit look like a rollback, nor keep the others from hearing. */
export function tellAfterCommit<News>(listeners: Iterable<(news: News) => void>, news: News): void {
  for (const listener of listeners) {
    try {
      listener(news);
    } catch {
      // A listener that wants its faults logged catches them itself.
    }
  }
}
