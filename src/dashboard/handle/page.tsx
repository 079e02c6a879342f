import type { HandleSummary } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { useHandleFeed } from "../feed.js";
import { LoadError, Loading } from "../parts/error-notice.js";
import { Labels } from "../parts/labels.js";
import { KeptChip, StackLink } from "../parts/stack.js";
import { StateBadge, stateNames } from "../parts/state.js";
import { useTitle } from "../parts/title.js";
import { linkTo } from "../route.js";
import { hasStatus, useMayWrite, useSession } from "../session.js";
import { ActionButtons } from "./action-buttons.js";
import { Chart } from "./chart.js";
import { Machines } from "./machines.js";
import { NoSuchHandle } from "./not-found.js";
import { Overview } from "./overview.js";
import { Refused } from "./refused.js";
import { Settings } from "./settings.js";
import { SignalLines } from "./signal-lines.js";
import { FleetStages } from "./stages.js";
import { Timeline } from "./timeline.js";
import { Trouble } from "./trouble.js";

function Title({ handle: { name, project, state, labels } }: { handle: HandleSummary }) {
  const resource = findStackResource(labels);
  return (
    <div class="line">
      <h1>
        {resource ? (
          <>
            <StackLink stack={resource.stack} project={project} /> / {printable(resource.path)}
          </>
        ) : (
          name
        )}
      </h1>
      <StateBadge state={state} />
      <KeptChip kept={resource?.kept} />
      <Labels labels={labels} buildLink={(label) => linkTo("/", { label })} isBrief={resource !== undefined} />
    </div>
  );
}

export function HandlePage({ name, query }: { name: string; query: URLSearchParams }) {
  const { client } = useSession();
  const mayWrite = useMayWrite();
  const { data: fleet, error } = useLoad(
    ["fleet", name],
    (signal) => client.getFleet(name, { logs: mayWrite, signal }),
    NOT_KEPT,
  );
  useHandleFeed(name, fleet !== undefined && fleet.machines.booting > 0);
  const handle = hasStatus(error, 404) ? undefined : fleet?.handle;
  useTitle(handle ? `${stateNames[handle.state]}: ${findStackResource(handle.labels)?.title ?? name}` : name);

  if (hasStatus(error, 404)) return <NoSuchHandle name={name} />;
  if (fleet === undefined || handle === undefined) return <Loading error={error} />;
  return (
    <>
      <LoadError error={error} />
      <div class="heading">
        <Title handle={handle} />
        <ActionButtons fleet={fleet} />
      </div>
      <Overview fleet={fleet} />
      <div class="columns">
        <div>
          <Trouble fleet={fleet} />
        </div>
        <div>
          <FleetStages fleet={fleet} />
          {handle.rejections > 0 && <Refused name={name} total={handle.rejections} />}
        </div>
      </div>
      <Machines fleet={fleet} query={query} />
      <div class="columns">
        <div>
          <Chart handle={handle} />
          <Timeline name={name} cursor={query.get("events")} />
        </div>
        <div>
          {mayWrite && <SignalLines fleet={fleet} />}
          <Settings fleet={fleet} />
        </div>
      </div>
    </>
  );
}
