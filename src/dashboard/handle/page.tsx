import { useLive } from "../live.js";
import { Labels } from "../parts/labels.js";
import { StateBadge, stateNames } from "../parts/state.js";
import { figure } from "../parts/text.js";
import { useTitle } from "../parts/title.js";
import { Loading, Trouble } from "../parts/trouble.js";
import { RejectionEntry } from "../rejections/entry.js";
import { linkTo } from "../route.js";
import { hasStatus, useSession } from "../session.js";
import { ActionButtons, useActions } from "./action-dialog.js";
import { Chart } from "./chart.js";
import { loadView, type View } from "./load.js";
import { MachinesCard } from "./machines-card.js";
import { Settings } from "./settings.js";
import { SignalLines } from "./signal-lines.js";
import { Timeline } from "./timeline.js";
import { Verdict } from "./verdict.js";

const REJECTIONS_SHOWN = 3;

export function HandlePage({ name, query }: { name: string; query: URLSearchParams }) {
  const { client } = useSession();
  const { value: view, error } = useLive<View>((previous) => loadView(client, name, previous), []);
  const gone = hasStatus(error, 404);
  const actions = useActions();
  useTitle(view === undefined || gone ? name : `${stateNames[view.handle.state]}: ${name}`);

  if (view === undefined || gone) return <Loading error={error} />;
  const { handle, details } = view;
  return (
    <>
      <Trouble error={error} stale />
      <div class="heading">
        <div class="line">
          <h1>{handle.name}</h1>
          <StateBadge state={handle.state} />
          <Labels labels={handle.labels} linkOf={(label) => linkTo("/", { label })} />
        </div>
        <ActionButtons handle={handle} open={actions.open} />
      </div>
      {actions.view}
      <Verdict handle={handle} />
      <div class="columns">
        <div>
          <MachinesCard view={view} chosenId={query.get("machine")} open={actions.open} />
          <Timeline name={name} newest={details.events} cursor={query.get("events")} />
        </div>
        <div>
          <Refused {...view} />
          <Chart {...view} />
          <SignalLines handle={handle} />
          <Settings handle={handle} />
        </div>
      </div>
    </>
  );
}

function Refused({ handle, details }: View) {
  if (handle.rejections === 0) return null;
  // One with a good token is surely from a machine of this deployment, so strangers must not push it out of sight.
  const shown = details.rejections.toSorted((a, b) => Number(b.good_token) - Number(a.good_token));
  return (
    <section class="card refusals" aria-label="Refused">
      <h2>
        Refused <small>{figure(handle.rejections)} did not count</small>
        <a href={linkTo("/rejections", { handle: handle.name })}>See all</a>
      </h2>
      <ul class="rows">
        {shown.slice(0, REJECTIONS_SHOWN).map((rejection) => (
          <RejectionEntry key={rejection.request_id} rejection={rejection} named={false} />
        ))}
      </ul>
    </section>
  );
}
