// One handle's page.
import type { HandleSummary } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { hasStatus } from "../api-errors.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { useHandleFeed } from "../feed.js";
import { useTitle } from "../navigation.js";
import { LoadError, Loading, NoSuchHandle } from "../parts/errors.js";
import { KeptChip, Labels, StackLink } from "../parts/labels.js";
import { StateBadge, stateNames } from "../parts/state.js";
import { RecentRejections } from "../rejections/recent.js";
import { linkTo } from "../route.js";
import { useMayWrite, useSession } from "../session.js";
import { SettingsCard } from "../settings/card.js";
import { ActionButtons } from "./actions.js";
import { Chart } from "./chart.js";
import { Machines } from "./machines.js";
import { Overview } from "./overview.js";
import { SignalSnippets } from "./signal-snippets.js";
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
          {handle.rejections > 0 && <RecentRejections name={name} total={handle.rejections} />}
        </div>
      </div>
      <Machines fleet={fleet} query={query} />
      <div class="columns">
        <div>
          <Chart handle={handle} />
          <Timeline name={name} cursor={query.get("events")} />
        </div>
        <div>
          {mayWrite && <SignalSnippets fleet={fleet} />}
          <SettingsCard fleet={fleet} />
        </div>
      </div>
    </>
  );
}
