// Uses a page with the keyboard alone.
import type { Locator, Page } from "playwright-core";

const MOST_STOPS = 500;

const hasFocus = (target: Locator) => target.evaluate((element) => element === document.activeElement);

/** Waits until the focus is on it. */
export const getsFocus = (target: Locator) => target.and(target.page().locator(":focus")).waitFor();

export async function tabTo(target: Locator) {
  await target.waitFor({ state: "attached" });
  for (let presses = 0; presses < MOST_STOPS; presses++) {
    if (await hasFocus(target)) return;
    await target.page().keyboard.press("Tab");
  }
  throw new Error(`The Tab key does not reach ${target}.`);
}

/** Tabs to it, and presses a key there. */
export async function pressAt(target: Locator, key = "Enter") {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

/** Tabs to a field, and types over what it holds. */
export async function typeAt(target: Locator, text: string) {
  await pressAt(target, "ControlOrMeta+a");
  await target.page().keyboard.type(text);
}

/** This runs in the page. It gives an object that notes each stop of the focus, and tells what was wrong. */
function watchStops() {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex='0']";
  const scope = document.querySelector("dialog:modal") ?? document.body;
  const describe = (element: Element) => element.outerHTML.slice(0, 160);
  const stops = new Set<Element>();
  const faults: string[] = [];
  let hasLeft = false;

  /** What looks as if it could be clicked counts too. The arrow keys reach the other rows of the list of machines. */
  const isControl = (element: Element) =>
    element.matches(CONTROLS)
      ? !element.matches("[role=rowgroup]:has([tabindex='0']) [tabindex='-1']")
      : getComputedStyle(element).cursor === "pointer" && element.closest(`${CONTROLS}, label`) === null;
  const controls = [...scope.querySelectorAll("*")].filter((each) => each.checkVisibility() && isControl(each));

  function findFault(focused: Element) {
    // A file's input is hidden, and its label stands for it.
    const shown = focused.matches(".unseen") ? focused.closest("label") : focused;
    const { outlineStyle, outlineWidth, outlineColor, outlineOffset } = getComputedStyle(shown);
    if (outlineStyle === "none" || parseFloat(outlineWidth) < 2 || outlineColor === "rgba(0, 0, 0, 0)")
      return "No focus ring";

    const isOnTop = ({ left, right, top, bottom }: DOMRect) => {
      const middle = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
      return shown.contains(document.elementFromPoint((left + right) / 2, middle));
    };
    if (![...shown.getClientRects()].some(isOnTop)) return "Out of sight";

    const [box, reach] = [shown.getBoundingClientRect(), parseFloat(outlineOffset) + 1];
    for (let outer = shown.parentElement; outer !== null; outer = outer.parentElement) {
      if (getComputedStyle(outer).overflow === "visible") continue;
      const edge = outer.getBoundingClientRect();
      const room = [box.left - edge.left, edge.right - box.right, box.top - edge.top, edge.bottom - box.bottom];
      if (room.filter((pixels) => pixels < reach).length > 2) return "Focus ring cut off";
    }
    return undefined;
  }

  return {
    /** Says whether the walk has come round. */
    note() {
      const focused = document.activeElement;
      if (focused === document.body) {
        hasLeft = true;
        return false;
      }
      if (stops.has(focused)) {
        if (!hasLeft) faults.push(`Trapped: ${describe(focused)}`);
        return true;
      }
      stops.add(focused);
      const fault = findFault(focused);
      if (fault !== undefined) faults.push(`${fault}: ${describe(focused)}`);
      return false;
    },
    listFaults: () => [
      ...faults,
      ...(controls.length === 0 ? ["There is no control."] : []),
      ...controls.filter((each) => !stops.has(each)).map((each) => `Not reached: ${describe(each)}`),
    ],
  };
}

/** Goes once round the page, or its open dialog, with Tab. Gives each control that is missed, hides the focus or traps it. */
export async function findTabFaults(page: Page) {
  const watcher = await page.evaluateHandle(watchStops);
  for (let presses = 0; presses < MOST_STOPS; presses++) {
    await page.keyboard.press("Tab");
    if (await watcher.evaluate(({ note }) => note())) return watcher.evaluate(({ listFaults }) => listFaults());
  }
  throw new Error("The Tab key does not come round.");
}
