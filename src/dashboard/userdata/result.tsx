// Wrapped userdata, to copy or download. It is handed over only while its token is still good.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ShownHandle } from "../../client/index.js";
import { isOutage } from "../api-errors.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { quoteWord } from "../forms/cli-equivalent.js";
import { Command, RevealButton } from "../parts/command.js";
import { CopyButton, download } from "../parts/copy.js";
import { ErrorNotice } from "../parts/errors.js";
import { formatNumber, Verbatim } from "../parts/text.js";
import { linkToHandle } from "../route.js";
import { useSession } from "../session.js";
import { buildFileName, type Wrapped } from "./request.js";

const OLD_TOKEN = "The token in it is no longer good, as after a reset. Wrap it again.";

function Preview({ text, token }: { text: string; token: string | null }) {
  const [isShown, setShown] = useState(false);
  // Packed or encoded userdata holds the token in a form that cannot be masked, so all of it is hidden.
  const masked =
    token !== null && text.includes(token)
      ? text.replaceAll(token, "[token]")
      : "[encoded text, which holds the token]";
  return (
    <>
      <Verbatim label="Preview" text={isShown ? text : masked} />
      <p class="fine">
        It holds a token, so treat it as a secret. <RevealButton noun="token" isShown={isShown} onChange={setShown} />
      </p>
    </>
  );
}

function NextSteps({ handle, wrapped, fileName }: { handle: ShownHandle; wrapped: Wrapped; fileName: string }) {
  const runsAsItIs = wrapped.format === "sh" && wrapped.input.encoding === "";
  return (
    <>
      <p>
        Give it to {wrapped.id === undefined ? "each" : "the"} machine as its userdata.
        {runsAsItIs &&
          " To try it, download it, and run this in its folder from any shell. That runs your script for real."}
      </p>
      {runsAsItIs && <Command text={`sh ${quoteWord(fileName)}`} />}
      <div class="line">
        <a class="button" href={linkToHandle(handle.name)}>
          Watch {handle.name}
        </a>
      </div>
    </>
  );
}

export function Result({ handle, wrapped }: { handle: ShownHandle; wrapped: Wrapped }) {
  const { client } = useSession();
  const { id, token, text, bytes, format } = wrapped;
  const buttons = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<Error>();
  const readToken = (signal?: AbortSignal) => client.getToken(handle.name, id, { signal });
  const current = useLoad(["token in userdata", handle.name, id, token], readToken, NOT_KEPT);
  const fileName = buildFileName(handle.name, wrapped.input, format);
  useLayoutEffect(() => buttons.current?.querySelector("button")?.focus(), []);

  /** The feed may be behind, so the server is asked once more. Meanwhile the user may have changed the form. */
  async function confirmCurrent() {
    setError(undefined);
    try {
      if ((await readToken()).token !== token) throw new Error(OLD_TOKEN);
      if (buttons.current === null) throw new Error("The userdata has changed.");
    } catch (thrown) {
      setError(thrown as Error);
      throw thrown;
    }
  }

  const isGone = current.error !== null && !isOutage(current.error);
  if (isGone || error?.message === OLD_TOKEN || (current.data !== undefined && current.data.token !== token))
    return <ErrorNotice error={new Error(OLD_TOKEN)} />;
  return (
    <>
      <div class="line" ref={buttons}>
        <button
          class="primary"
          onClick={() =>
            void confirmCurrent().then(
              () => download(fileName, bytes),
              () => undefined,
            )
          }
        >
          Download
        </button>
        {text !== null && <CopyButton text={() => confirmCurrent().then(() => text)} />}
        <span class="muted last">{formatNumber(bytes.length)} bytes</span>
      </div>
      <ErrorNotice error={error} about="Checking its token" />
      {text === null ? (
        <p class="fine">gzip is not text, so it can only be downloaded. It holds a token, so treat it as a secret.</p>
      ) : (
        <Preview text={text} token={token} />
      )}
      <NextSteps handle={handle} wrapped={wrapped} fileName={fileName} />
    </>
  );
}
