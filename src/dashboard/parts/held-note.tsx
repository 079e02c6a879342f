/** Says why a list is not in its present order. It takes no room, so it moves nothing. */
export function HeldNote({ isBehind }: { isBehind: boolean }) {
  return isBehind ? <p class="held">Changes wait while you are in this list</p> : null;
}
