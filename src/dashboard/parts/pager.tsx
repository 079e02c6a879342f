import { linkHere } from "../route.js";

interface Props {
  /** The URL parameter that holds the cursor. */
  parameter: string;
  cursor: string | null;
  next: string | null;
}

/** The eye and the Tab key both go on from the top of the new page. */
function toTop({ currentTarget }: { currentTarget: HTMLElement }) {
  const section = currentTarget.closest("section");
  section?.setAttribute("tabindex", "-1");
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

/** One page is drawn at a time, however long the list. The browser's Back button goes to the page before. */
export function Pager({ parameter, cursor, next }: Props) {
  if (cursor === null && next === null) return null;
  return (
    <div class="pager">
      {next !== null && (
        <a class="button" href={linkHere({ [parameter]: next })} onClick={toTop}>
          Next page
        </a>
      )}
      {cursor !== null && (
        <a class="button" href={linkHere({ [parameter]: null })} onClick={toTop}>
          First page
        </a>
      )}
    </div>
  );
}

/** Goes before a long list, in the `section` that also holds its pager. It shows only while it has the focus. */
export function SkipToPager({ cursor, next }: Omit<Props, "parameter">) {
  if (cursor === null && next === null) return null;
  const skip = ({ currentTarget }: { currentTarget: HTMLElement }) =>
    currentTarget.closest("section")?.querySelector<HTMLElement>(".pager a")?.focus();
  return (
    <button class="skip" onClick={skip}>
      Skip to the next page
    </button>
  );
}
