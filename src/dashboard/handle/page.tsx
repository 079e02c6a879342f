import { useLoad } from "../cache.js";
import { useHandleFeed } from "../feed.js";
import { Loading } from "../parts/error-notice.js";
import { useSession } from "../session.js";
import { Reason } from "./reason.js";

export function HandlePage({ name }: { name: string; query: URLSearchParams }) {
  const { client } = useSession();
  useHandleFeed(name);
  const { data: handle, error } = useLoad(["handle", name], (signal) => client.getHandle(name, { signal }));
  if (handle === undefined) return <Loading error={error} />;
  return (
    <>
      <h1 class="heading">{name}</h1>
      <Reason handle={handle} />
    </>
  );
}
