// What an operator can do to a handle. Each action says beforehand what it does, and afterwards what came of it.
import type { ActedHandle, Fleet, HandleSummary, Machine, Signal, SignalAnswer } from "../../client/index.js";
import { formatDuration, parseDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { nowMs } from "../clock.js";
import { confirmAction, type Action } from "../parts/action-dialog.js";
import { StatusOptions } from "../parts/inputs.js";
import { stateNames } from "../parts/state.js";
import { shortenId } from "../parts/text.js";
import { linkTo } from "../route.js";
import { useMayWrite } from "../session.js";
import { dropTokens } from "./signal-snippets.js";

const describeState = ({ state, reason }: HandleSummary) =>
  state === "cancelled" ? reason : `Its state is now ${stateNames[state].toLowerCase()}: ${reason}`;
const describeAct = (after: ActedHandle) =>
  (after.changed ? "" : "Nothing was done, since the handle had changed meanwhile. ") + describeState(after);
const getSecondsLeft = ({ deadline }: HandleSummary) =>
  deadline === null ? 0 : (Date.parse(deadline) - nowMs()) / 1000;

const buildExtendAction = ({ name }: HandleSummary): Action => ({
  title: "Extend the deadline",
  explanation: "It moves for this round alone. No setting changes.",
  fields: (
    <label>
      Extra time
      <input
        name="extra"
        defaultValue="15m"
        onFocus={({ currentTarget }) => currentTarget.select()}
        autocapitalize="off"
        required
        autofocus
      />
    </label>
  ),
  confirm: "Extend",
  async run(client, readField) {
    const extraSeconds = parseDuration(readField("extra"));
    if (extraSeconds === null || extraSeconds < 1) throw new Error("Give a time such as 90s, 15m or 1h30m.");
    const after = await client.extendHandle(name, { by: extraSeconds });
    return `Extended by ${formatDuration(extraSeconds)}. The deadline is in ${formatDuration(getSecondsLeft(after))}.`;
  },
});

const forecasts: Partial<Record<HandleSummary["state"], string>> = {
  succeeded: " With those it will succeed.",
  failed: " With those it will fail again, so forget the failed machines first.",
};

export function buildStartAction({ handle: { name, state, timeout }, reopens_as }: Fleet): Action {
  const [title, confirm] = state === "pending" ? ["Start the clock", "Start"] : ["Reopen the handle", "Reopen"];
  const advice = forecasts[reopens_as ?? "pending"] ?? "";
  return {
    title,
    explanation: `It gets ${formatDuration(timeout)} from now. The signals that it holds, late ones too, are judged at once.${advice}`,
    confirm,
    run: async (client) => describeAct(await client.startHandle(name)),
  };
}

const outcomes: Record<SignalAnswer["outcome"], string> = {
  counted: "The signal counted.",
  late: "The signal is stored, but did not count: the handle had settled. Reopen it to count the signal.",
  duplicate: "The signal did not count: that id has a result already. Forget the machine to replace its result.",
  progress: "The progress is recorded.",
};

export const buildSignalAction = ({ name }: HandleSummary, needsId: boolean, id = ""): Action => ({
  title: "Signal by hand",
  explanation: "It counts as a machine's own signal would, and is recorded with your key's name.",
  fields: (
    <>
      <label>
        Machine id{!needsId && " (optional)"}
        <input name="id" defaultValue={id} autocapitalize="off" required={needsId} autofocus />
      </label>
      <label>
        Status
        <select name="status">
          <StatusOptions />
        </select>
      </label>
      <label>
        Reason (optional)
        <input name="reason" />
      </label>
    </>
  ),
  confirm: "Send signal",
  async run(client, readField) {
    const status = readField("status") as Signal["status"];
    const sent = { status, id: readField("id") || undefined, reason: readField("reason") || undefined };
    const { outcome, notes } = await client.sendSignal(name, sent);
    return [outcomes[outcome], ...notes.map(({ detail }) => detail)].join(" ");
  },
});

export const buildForgetAction = ({ name }: HandleSummary, { id, state, first_seen_at }: Machine): Action => ({
  title: `Forget ${spokenId(shortenId(id))}`,
  explanation:
    "Its result, data and log are removed, and a token bound to it is revoked. A succeeded handle that this leaves short reopens.",
  confirm: "Forget machine",
  destructive: true,
  async run(client) {
    const [now] = (await client.listMachines(name, { id })).items;
    if (now !== undefined && (now.state !== state || now.first_seen_at !== first_seen_at))
      return `Nothing was done, since ${spokenId(shortenId(id))} has changed meanwhile. Look at it again first.`;
    const after = await client.forgetId(name, id);
    return `${after.forgotten ? "Forgot" : "There was nothing to forget of"} ${spokenId(shortenId(id))}. ${describeState(after)}`;
  },
});

const buildCancelAction = ({ name }: HandleSummary): Action => ({
  title: "Cancel the wait",
  explanation: "Whoever waits on this handle is told that it was cancelled. It can be reopened.",
  fields: (
    <label>
      Reason (optional)
      <input name="reason" autofocus />
    </label>
  ),
  confirm: "Cancel the wait",
  destructive: true,
  run: async (client, readField) =>
    describeAct(await client.cancelHandle(name, { reason: readField("reason") || undefined })),
});

const buildResetAction = ({ name, generation }: HandleSummary): Action => ({
  title: "Reset the handle",
  explanation:
    "All its signals are removed and it starts again. With a new token, machines that have the old one are refused.",
  fields: (
    <label class="tick">
      <input name="keep" type="checkbox" />
      Keep the token
    </label>
  ),
  confirm: "Reset",
  destructive: true,
  async run(client, readField) {
    const after = await client
      .resetHandle(name, { generation, keep_token: readField("keep") !== "" })
      .finally(dropTokens);
    return after.changed
      ? `Reset, to generation ${after.generation}.`
      : `Nothing was done: someone else has reset it meanwhile, to generation ${after.generation}.`;
  },
});

export function ActionButtons({ fleet }: { fleet: Fleet }) {
  if (!useMayWrite()) return null;
  const { handle, expected } = fleet;
  const pending = handle.state === "pending";
  const held = pending && handle.deadline === null;
  const offered = [
    ["Extend", buildExtendAction(handle), pending && !held],
    ["Start", buildStartAction(fleet), held],
    ["Reopen", buildStartAction(fleet), !pending && handle.state !== "succeeded"],
    ["Signal by hand", buildSignalAction(handle, expected !== null), true],
    ["Cancel", buildCancelAction(handle), pending],
    ["Reset", buildResetAction(handle), true],
  ] as const;
  return (
    <div class="line" role="group" aria-label="Actions">
      {offered.map(
        ([label, action, applies]) =>
          applies && (
            <button key={label} onClick={() => confirmAction(action)}>
              {label}
            </button>
          ),
      )}
      <a class="button" href={linkTo(`/handles/${handle.name}/userdata`)}>
        Userdata
      </a>
      <a class="button" href={linkTo(`/handles/${handle.name}/settings`)}>
        Settings
      </a>
    </div>
  );
}
