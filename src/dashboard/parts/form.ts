/** What was typed into a form's field, without padding. Empty for a box that is not ticked. */
export type Fields = (name: string) => string;

/** A submit handler that keeps the page where it is. */
export function submitTo(take: (fields: Fields, form: HTMLFormElement) => unknown) {
  return (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    take((name) => ((data.get(name) ?? "") as string).trim(), event.currentTarget);
  };
}
