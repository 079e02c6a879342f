import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasStatus } from "./api-errors.js";
import { ErrorNotice } from "./parts/errors.js";
import { handleSubmit, type ReadField } from "./parts/inputs.js";
import { connect, storeKey } from "./session.js";

/** What a header can carry. The browser's own complaint about anything else would look like a server that is down. */
const KEY = /^[ -~]+$/;

async function check(key: string): Promise<void> {
  if (!KEY.test(key)) throw new Error("That is not an API key: it is blank or has characters that are not ASCII.");
  await connect(key).whoami();
}

export function SignIn({ why, onSignIn }: { why?: Error; onSignIn: (key: string) => void }) {
  const [error, setError] = useState(why);
  const input = useRef<HTMLInputElement>(null);
  // A browser heeds autofocus only once, so not after signing out.
  useLayoutEffect(() => input.current?.focus(), []);

  async function signIn(readField: ReadField) {
    const key = readField("key");
    try {
      await check(key);
      storeKey(key, readField("remember") !== "");
      onSignIn(key);
    } catch (thrown) {
      // The API's hint is about headers, which the user of a form does not see.
      const refusal = thrown as Error;
      setError(hasStatus(refusal, 401) ? new Error(refusal.message) : refusal);
    }
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={handleSubmit(signIn)}>
        <h1 class="brand">
          <img src="assets/icon.svg" alt="" />
          waitcond
        </h1>
        <label>
          API key
          <input ref={input} name="key" type="password" autocomplete="current-password" required />
        </label>
        <label class="tick">
          <input name="remember" type="checkbox" />
          Remember me on this browser
        </label>
        <ErrorNotice error={error} />
        <button class="primary">Sign in</button>
        <p class="muted">
          The first key is in the file <code>admin-key</code> in the server's data folder, unless{" "}
          <code>WAITCOND_ADMIN_KEY</code> is set.
        </p>
      </form>
    </main>
  );
}
