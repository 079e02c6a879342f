import { linkHere } from "../route.js";

interface Props {
  /** The URL parameter that holds the cursor. */
  parameter: string;
  cursor: string | null;
  next: string | null;
}

/** One page is drawn at a time, however long the list. The browser's Back button goes to the page before. */
export function Pager({ parameter, cursor, next }: Props) {
  if (cursor === null && next === null) return null;
  const toTop = ({ currentTarget }: { currentTarget: HTMLElement }) =>
    currentTarget.closest("section")?.scrollIntoView();
  return (
    <div class="pager">
      {cursor !== null && (
        <a class="button" href={linkHere({ [parameter]: null })} onClick={toTop}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" href={linkHere({ [parameter]: next })} onClick={toTop}>
          Next page
        </a>
      )}
    </div>
  );
}
