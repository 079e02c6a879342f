// The page that checks userdata as it is typed, and wraps it for a handle.
import { keepPreviousData } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { ApiError, type ShownHandle, type UserdataCheck } from "../../../client/index.js";
import { sleep } from "../../../client/retry.js";
import { foldId } from "../../../signals/id.js";
import { printable } from "../../../text/sanitize.js";
import { NOT_KEPT, ONCE, useLoad } from "../../cache.js";
import { isOutage } from "../../outage.js";
import { LoadError } from "../../parts/error-notice.js";
import { shortenId } from "../../parts/text.js";
import { useSession } from "../../session.js";
import { FieldError, findFieldErrors } from "../faults.js";
import { Form } from "../form.js";
import { HandleFrame } from "../handle-frame.js";
import { SameCommand } from "../same-command.js";
import { useUserdataDraft } from "./draft.js";
import { Options, Source, userdataFields } from "./inputs.js";
import { ClockNotice, LoopbackNotice } from "./notices.js";
import { buildCommand, check, isBlank, wrap, type Wrapped } from "./request.js";
import { Result } from "./result.js";

const TYPING_PAUSE_MS = 300;
const RETRY_MS = 1500;

const KINDS: Record<UserdataCheck["kind"], string> = {
  script: "A script. It succeeds when it exits with 0.",
  "cloud-init": "For cloud-init. It succeeds when cloud-init has applied all of it with no error.",
  ignition: "An Ignition config. It succeeds when the boot has finished and none of its units has failed.",
  powershell: "PowerShell or batch for cloudbase-init. It succeeds when it ends well.",
  "ec2-windows": "For EC2Launch. It succeeds when every script has ended well.",
};

/** A refusal that names no option is about the userdata itself, unless its cause says otherwise. */
function placeRefusal(error: unknown): FieldError[] {
  if (!(error instanceof ApiError) || !["invalid_request", "too_large"].includes(error.code)) return [];
  const named = findFieldErrors(error, userdataFields);
  if (named.length > 0) return named;
  const { cause, detail, hint } = error.problem;
  const field = cause === "bad_ca" ? "ca" : cause === "wrong_kind" ? "format" : "text";
  // These hints are for someone who writes the request by hand.
  return [new FieldError(field, printable(/curl|request's body|openapi/.test(hint) ? detail : `${detail} ${hint}`))];
}

function describeExpectation({ expect }: ShownHandle, typed: string): string | undefined {
  const id = foldId(typed.trim());
  if (expect === null || expect.some((each) => foldId(each) === id)) return undefined;
  return `${id === "" ? "Each host name" : "It"} must be one of the handle's expected ids, such as ${shortenId(expect[0] ?? "")}.`;
}

function Findings({ found: { kind, format, warnings } }: { found: UserdataCheck }) {
  return (
    <>
      <p>
        <span class="chip">{kind === format ? kind : `${kind} as ${format}`}</span> {KINDS[kind]}
      </p>
      {warnings.map(({ code, detail }) => (
        <p class="notice refused">
          <code>{code}</code> {printable(detail)}
        </p>
      ))}
    </>
  );
}

function UserdataForm({ handle }: { handle: ShownHandle }) {
  const { client } = useSession();
  const { input, revision, onChange } = useUserdataDraft(handle);
  const [result, setResult] = useState<Wrapped>();

  const checked = useLoad<UserdataCheck>(
    ["userdata check", revision],
    // The next key press aborts the pause.
    (signal) => sleep(TYPING_PAUSE_MS, signal).then(() => check(client, input, signal)),
    {
      ...ONCE,
      ...NOT_KEPT,
      enabled: !isBlank(input),
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => isOutage(state.error) && RETRY_MS,
    },
  );
  const found = isBlank(input) ? undefined : checked.data;
  const errors = placeRefusal(checked.error);

  async function submit() {
    if (isBlank(input)) throw new FieldError("text", "Paste some userdata, or choose a file.");
    setResult(undefined);
    try {
      setResult(await wrap(client, handle.name, input));
      return undefined;
    } catch (error) {
      throw placeRefusal(error)[0] ?? error;
    }
  }

  return (
    <>
      <ClockNotice handle={handle} />
      <div class="form-page">
        <div class="card">
          <Form
            label="Userdata"
            fields={userdataFields}
            errors={errors}
            version={revision}
            submit="Wrap"
            onSubmit={submit}
          >
            <Source input={input} onChange={onChange} />
            <div class="findings stack" role="status" aria-label="Findings" aria-busy={checked.isFetching}>
              {found !== undefined && <Findings found={found} />}
              {errors.length === 0 && <LoadError error={checked.error} />}
            </div>
            <Options input={input} onChange={onChange} idNote={describeExpectation(handle, input.id)} />
          </Form>
        </div>
        <div class="stack">
          <section class="card stack" aria-label="Wrapped userdata">
            <h2>Wrapped userdata</h2>
            {result?.input === input ? (
              <Result handle={handle} wrapped={result} />
            ) : (
              <p class="muted">
                {result === undefined
                  ? `Once wrapped, your userdata does what it did before, and reports its stages, output and result to ${handle.name}. It needs no signal line.`
                  : "You have changed the form. Wrap it again."}
              </p>
            )}
            <LoopbackNotice handle={handle} />
          </section>
          <SameCommand
            line={
              isBlank(input)
                ? "Give some userdata to see its command."
                : buildCommand(handle.name, input, found?.format)
            }
          />
        </div>
      </div>
    </>
  );
}

export function UserdataPage({ name }: { name: string }) {
  return (
    <HandleFrame name={name} title="Userdata">
      {(handle) => <UserdataForm handle={handle} />}
    </HandleFrame>
  );
}
