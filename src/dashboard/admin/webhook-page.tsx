// One webhook's page: a test, its deliveries, its secret and its settings.
import { useMutation } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { printable } from "../../text/sanitize.js";
import { hasStatus } from "../api-errors.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { CommandBlock } from "../forms/cli-equivalent.js";
import { DeleteCard } from "../forms/delete-card.js";
import { useTitle } from "../navigation.js";
import { Command, RevealButton } from "../parts/command.js";
import { ErrorNotice, LoadError, Loading } from "../parts/errors.js";
import { formatNumber } from "../parts/text.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
import { Deliveries } from "./deliveries.js";
import { WebhookForm } from "./webhook-form.js";

/** A secret that is masked until it is asked for. Copy always gives the real one. */
function Secret({ text }: { text: string }) {
  const [isShown, setShown] = useState(false);
  return (
    <>
      <Command text={text} shown={isShown ? text : text.replace(/(?<=_).*/, "•".repeat(24))} />
      <p class="fine">
        <RevealButton noun="secret" isShown={isShown} onChange={setShown} />
      </p>
    </>
  );
}

function TestCard({ name }: { name: string }) {
  const { client } = useSession();
  const { mutate, isPending, data, error } = useMutation({ mutationFn: () => client.testWebhook(name) });
  return (
    <section class="card stack" aria-label="Test">
      <div class="line">
        <h2>Test</h2>
        <button class="primary last" aria-disabled={isPending} onClick={() => isPending || mutate()}>
          Send a test
        </button>
      </div>
      <div role="status">
        {data === undefined && (
          <p class="muted">
            {isPending
              ? "Waiting for the receiver…"
              : "Sends one signed webhook.test message to the URL that is saved. It names no handle, and is not retried."}
          </p>
        )}
        {data !== undefined && (
          <p class={data.delivered ? "notice succeeded" : "notice failed"}>
            <strong>{data.delivered ? "Delivered" : "Not delivered."}</strong>{" "}
            {data.error === null ? `in ${formatNumber(Math.round(data.seconds * 1000))} ms.` : printable(data.error)}
          </p>
        )}
      </div>
      <ErrorNotice error={error} />
      <CommandBlock line={{ command: "webhook test", operands: [name] }} />
    </section>
  );
}

export function WebhookPage({ name, query }: { name: string; query: URLSearchParams }) {
  const { client, project } = useSession();
  const { data: webhook, error } = useLoad(
    ["webhook", name],
    (signal) => client.getWebhook(name, { signal }),
    NOT_KEPT,
  );
  useProjectFeed();
  useTitle(`${name} · Webhooks`);
  const heading = (
    <h1 class="trail">
      <a href={linkTo("/webhooks")}>Webhooks</a> <span aria-hidden="true">/</span> {printable(name)}
    </h1>
  );
  const isGone = hasStatus(error, 404);
  if (isGone || webhook === undefined) {
    return (
      <>
        {heading}
        {isGone ? <p class="empty">The project {project} has no webhook of this name.</p> : <Loading error={error} />}
      </>
    );
  }
  return (
    <>
      {heading}
      <LoadError error={error} />
      <div class="form-page">
        <div class="stack">
          <TestCard key={`${webhook.url} ${webhook.socket_path ?? ""}`} name={name} />
          <Deliveries name={name} query={query} />
        </div>
        <div class="stack">
          <section class="card stack" aria-label="Secret">
            <h2>Secret</h2>
            <p class="muted">The receiver checks each message's signature with it, as Standard Webhooks describes.</p>
            <Secret text={webhook.secret} />
          </section>
          <WebhookForm stored={webhook} />
          <DeleteCard
            noun="webhook"
            name={name}
            explanation="Its pending deliveries are dropped, and its secret is gone."
            command="webhook delete"
            remove={() => client.deleteWebhook(name)}
            next={linkTo("/webhooks")}
          />
        </div>
      </div>
    </>
  );
}
