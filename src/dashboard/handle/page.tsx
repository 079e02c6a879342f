import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { useLive } from "../live.js";
import { Loading, ErrorNotice } from "../parts/error-notice.js";
import { Labels } from "../parts/labels.js";
import { KeptChip, StackLink } from "../parts/stack.js";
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
  const resource = view && findStackResource(view.handle.labels);
  useTitle(view === undefined || gone ? name : `${stateNames[view.handle.state]}: ${resource?.title ?? name}`);

  if (view === undefined || gone) return <Loading error={error} />;
  const { handle, details } = view;
  return (
    <>
      <ErrorNotice error={error} stale />
      <div class="heading">
        <div class="line">
          <h1>
            {resource ? (
              <>
                <StackLink stack={resource.stack} project={handle.project} /> / {printable(resource.path)}
              </>
            ) : (
              handle.name
            )}
          </h1>
          <StateBadge state={handle.state} />
          <KeptChip kept={resource?.kept} />
          <Labels
            labels={handle.labels}
            buildLink={(label) => linkTo("/", { label })}
            isBrief={resource !== undefined}
          />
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
