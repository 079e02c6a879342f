// What someone who is preparing a machine must know of the handle: its clock, and whether the machine can reach it.
import type { ShownHandle } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { confirmAction, type Action } from "../parts/action-dialog.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock } from "../parts/time.js";
import { linkToHandle } from "../route.js";

function buildClockAction({ name, state, started_at, timeout }: ShownHandle): Action {
  const span = formatDuration(timeout);
  if (state === "pending" && started_at !== null) {
    return {
      title: `Give ${name} more time?`,
      explanation: `Its deadline moves by ${span}. No setting changes.`,
      confirm: `Add ${span}`,
      run: (client) => client.extendHandle(name, { by: timeout }).then(() => `Added ${span}.`),
    };
  }
  const confirm = state === "pending" ? "Start the clock" : "Reopen";
  return {
    title: `${confirm}?`,
    explanation: `${name} gets ${span} from now, and is judged at once by the results that it has.`,
    confirm,
    async run(client) {
      const started = await client.startHandle(name);
      if (started.state !== "pending") return `${name} has settled: ${started.reason}`;
      return started.changed ? "The clock is running." : "The clock was running already.";
    },
  };
}

function ClockText({ handle }: { handle: ShownHandle }) {
  const tally = `${formatNumber(handle.received)} of ${formatNumber(handle.count)} received`;
  if (handle.state === "succeeded") return <>It has succeeded, with {tally}.</>;
  if (handle.state === "timed_out")
    return <>The time is up. A machine that reports now counts only once you reopen the handle.</>;
  if (handle.state !== "pending") return <>The wait is over. The handle's page says why.</>;
  if (handle.started_at === null) return <>The clock is held, so take your time. Nothing settles until you start it.</>;
  return (
    <>
      The clock is running: <HandleClock handle={handle} />, with {tally}.
    </>
  );
}

export function ClockNotice({ handle }: { handle: ShownHandle }) {
  const action = ["pending", "timed_out"].includes(handle.state) ? buildClockAction(handle) : undefined;
  return (
    <section class={`notice line ${handle.state}`} aria-label="Clock">
      <p>
        <ClockText handle={handle} />
      </p>
      {action === undefined ? (
        <a class="button last" href={linkToHandle(handle.name)}>
          Open {handle.name}
        </a>
      ) : (
        <button class="last" onClick={() => confirmAction(action)}>
          {action.confirm}
        </button>
      )}
    </section>
  );
}

const OWN_MACHINE = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function LoopbackNotice({ handle: { endpoint } }: { handle: ShownHandle }) {
  const url = new URL(endpoint ?? location.href);
  if (!OWN_MACHINE.test(url.hostname)) return null;
  return (
    <p class="notice refused">
      <strong>Other machines cannot reach {url.origin}.</strong> This userdata will report only from the server's own
      machine, which is enough to try it. For others, start the server with <code>WAITCOND_LISTEN</code> and{" "}
      <code>WAITCOND_PUBLIC_URL</code> set to an address that they can reach.
    </p>
  );
}
