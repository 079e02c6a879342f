import { printable } from "../../text/sanitize.js";
import { useLoad } from "../cache.js";
import { linkToHandle } from "../route.js";
import { useSession } from "../session.js";
import { MachineLink } from "./state.js";

const NEAR_MATCHES = 5;

/** For an id that is no machine of this handle. `isClosed` says that only expected ids can be. */
export function NoSuchMachine({ name, id, isClosed }: { name: string; id: string; isClosed: boolean }) {
  const { client } = useSession();
  const { data } = useLoad(["near", name, id], (signal) =>
    client.searchMachines(name, { search: id, limit: NEAR_MATCHES, signal }),
  );
  const near = data === undefined ? [] : [...data.items.map((machine) => machine.id), ...data.similar];
  return (
    <section class="card stack" aria-label="No such machine">
      <p>
        {isClosed
          ? `${printable(id)} is not one of the ids that this handle expects.`
          : `This handle holds nothing from ${printable(id)}. If such a machine reports, it will appear here.`}
      </p>
      {near.length > 0 && (
        <p class="line">
          Did you mean
          {near.map((other) => (
            <MachineLink key={other} handle={name} id={other} />
          ))}
        </p>
      )}
      <a href={linkToHandle(name)}>See all its machines</a>
    </section>
  );
}
