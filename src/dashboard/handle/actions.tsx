// What an operator can do to a handle. Each action says beforehand what it does, and afterwards what came of it.
import type { ComponentChildren } from "preact";
import type { Client, Handle, Signal, SignalAnswer } from "../../client/index.js";
import { formatDuration, parseDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { nowMs } from "../clock.js";
import type { Fields } from "../parts/form.js";
import { stateNames } from "../parts/state.js";
import { StatusOptions } from "../parts/status-options.js";
import { shortenId } from "../parts/text.js";

export interface Action {
  readonly title: string;
  readonly explanation: string;
  readonly fields?: ComponentChildren;
  readonly confirm: string;
  readonly destructive?: boolean;
  readonly run: (client: Client, fields: Fields) => Promise<string>;
}

export type OpenAction = (action: Action) => void;

const describeState = ({ state, reason }: Handle) => `Its state is now ${stateNames[state].toLowerCase()}: ${reason}`;
const getSecondsLeft = ({ deadline }: Handle) => (deadline === null ? 0 : (Date.parse(deadline) - nowMs()) / 1000);

export const extend = ({ name }: Handle): Action => ({
  title: "Extend the deadline",
  explanation: "It moves for this round alone. No setting changes.",
  fields: (
    <label>
      Extra time
      <input name="extra" defaultValue="15m" autocapitalize="off" required autofocus />
    </label>
  ),
  confirm: "Extend",
  async run(client, fields) {
    const extraSeconds = parseDuration(fields("extra"));
    if (extraSeconds === null || extraSeconds < 1) throw new Error("Give a time such as 90s, 15m or 1h30m.");
    const after = await client.extendHandle(name, { by: extraSeconds });
    return `Extended. The deadline is in ${formatDuration(getSecondsLeft(after))}.`;
  },
});

export function start({ name, state, timeout }: Handle): Action {
  const [title, confirm] = state === "pending" ? ["Start the clock", "Start"] : ["Reopen the handle", "Reopen"];
  const advice = state === "failed" ? " Forget the failed machines first, or it will fail again." : "";
  return {
    title,
    explanation: `It gets ${formatDuration(timeout)} from now. The signals that it holds, late ones too, are judged at once.${advice}`,
    confirm,
    run: async (client) => describeState(await client.startHandle(name)),
  };
}

const outcomes: Record<SignalAnswer["outcome"], string> = {
  counted: "The signal counted.",
  late: "The signal is stored, but did not count: the handle had settled. Reopen it to count the signal.",
  duplicate: "The signal did not count: that id has a result already. Forget the machine to replace its result.",
  progress: "The progress is recorded.",
};

export const signalByHand = ({ name, expect }: Handle, id = ""): Action => ({
  title: "Signal by hand",
  explanation: "It counts as a machine's own signal would, and is recorded with your key's name.",
  fields: (
    <>
      <label>
        Machine id{expect === null && " (optional)"}
        <input name="id" defaultValue={id} autocapitalize="off" required={expect !== null} autofocus />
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
  async run(client, fields) {
    const status = fields("status") as Signal["status"];
    const sent = { status, id: fields("id") || undefined, reason: fields("reason") || undefined };
    const { outcome, notes } = await client.sendSignal(name, sent);
    return [outcomes[outcome], ...notes.map(({ detail }) => detail)].join(" ");
  },
});

export const forget = ({ name }: Handle, id: string): Action => ({
  title: `Forget ${spokenId(shortenId(id))}`,
  explanation:
    "Its result, data and log are removed, and a token bound to it is revoked. A succeeded handle that this leaves short reopens.",
  confirm: "Forget machine",
  destructive: true,
  async run(client) {
    const after = await client.forgetId(name, id);
    return `${after.forgotten ? "Forgot" : "There was nothing to forget of"} ${spokenId(shortenId(id))}. ${describeState(after)}`;
  },
});

export const cancel = ({ name }: Handle): Action => ({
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
  run: async (client, fields) =>
    describeState(await client.cancelHandle(name, { reason: fields("reason") || undefined })),
});

export const reset = ({ name, generation }: Handle): Action => ({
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
  async run(client, fields) {
    const after = await client.resetHandle(name, { generation, keep_token: fields("keep") !== "" });
    return `Reset, to generation ${after.generation}.`;
  },
});
