import { useLive } from "../live.js";
import { Loading, ErrorNotice } from "../parts/error-notice.js";
import { Labels } from "../parts/labels.js";
import { StateBadge, stateNames } from "../parts/state.js";
import { useTitle } from "../parts/title.js";
import { linkTo } from "../route.js";
import { hasStatus, useSession } from "../session.js";
import { ActionButtons } from "./action-buttons.js";
import { useActions } from "./action-dialog.js";
import { Chart } from "./chart.js";
import { loadView, type View } from "./load.js";
import { MachinesCard } from "./machines-card.js";
import { Reason } from "./reason.js";
import { Refused } from "./refused.js";
import { Settings } from "./settings.js";
import { SignalLines } from "./signal-lines.js";
import { Timeline } from "./timeline.js";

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
      <ErrorNotice error={error} stale />
      <div class="heading">
        <div class="line">
          <h1>{handle.name}</h1>
          <StateBadge state={handle.state} />
          <Labels labels={handle.labels} buildLink={(label) => linkTo("/", { label })} />
        </div>
        <ActionButtons handle={handle} open={actions.open} />
      </div>
      {actions.view}
      <Reason handle={handle} />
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
