// The page that checks userdata as it is typed, and wraps it for a handle.
import { keepPreviousData } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { ApiError, type ShownHandle, type UserdataCheck } from "../../client/index.js";
import { sleep } from "../../client/retry.js";
import { foldId } from "../../signals/id.js";
import { printable } from "../../text/sanitize.js";
import { NOT_KEPT, ONCE, retryInOutage, useLoad } from "../cache.js";
import { CliEquivalent } from "../forms/cli-equivalent.js";
import { useDraft } from "../forms/draft.js";
import { FieldError, findFieldErrors } from "../forms/field-errors.js";
import { Form } from "../forms/form.js";
import { HandleFrame } from "../forms/handle-frame.js";
import { LoadError } from "../parts/errors.js";
import { shortenId } from "../parts/text.js";
import { useSession } from "../session.js";
import { Options, Source, userdataFields } from "./inputs.js";
import { ClockNotice, LoopbackNotice } from "./notices.js";
import { buildCommand, checkInput, emptyInput, isBlank, wrapInput, type Input, type Wrapped } from "./request.js";
import { Result } from "./result.js";

const TYPING_PAUSE_MS = 300;

const KINDS: Record<UserdataCheck["kind"], string> = {
  script: "A script. It succeeds when it exits with 0.",
  "cloud-init": "For cloud-init. It succeeds when cloud-init has applied all of it with no error.",
  ignition: "An Ignition config. It succeeds when the boot has finished and none of its units has failed.",
  powershell: "PowerShell or batch for cloudbase-init. It succeeds when it ends well.",
  "ec2-windows": "For EC2Launch. It succeeds when every script has ended well.",
};

interface Draft {
  readonly input: Input;
  /** Stands for the input in a cache key, which cannot hold a file. */
  readonly revision: number;
}

let lastRevision = 0;

/** The form is kept while the user looks at other pages, since a script that fails is edited and tried again. */
function useUserdataDraft(handle: { id: string }) {
  const [draft, update] = useDraft<Draft>("userdata", handle.id, { input: emptyInput, revision: 0 });
  const onChange = (changes: Partial<Input>) =>
    update(({ input }) => ({ input: { ...input, ...changes }, revision: ++lastRevision }));
  return { ...draft, onChange };
}

/** A refusal that names no option is about the userdata itself. */
function placeRefusal(error: unknown): FieldError[] {
  if (!(error instanceof ApiError) || !["invalid_request", "too_large"].includes(error.code)) return [];
  const { cause, detail, hint } = error.problem;
  const named = findFieldErrors(error, userdataFields);
  if (named.length > 0 && cause === undefined) return named;
  const field = named[0]?.field ?? "text";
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
    (signal) => sleep(TYPING_PAUSE_MS, signal).then(() => checkInput(client, input, signal)),
    {
      ...ONCE,
      ...NOT_KEPT,
      enabled: !isBlank(input),
      placeholderData: keepPreviousData,
      refetchInterval: retryInOutage,
    },
  );
  const found = isBlank(input) ? undefined : checked.data;
  const errors = placeRefusal(checked.error);

  async function submit() {
    if (isBlank(input)) throw new FieldError("text", "Paste some userdata, or choose a file.");
    setResult(undefined);
    try {
      setResult(await wrapInput(client, handle.name, input));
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
          <CliEquivalent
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
