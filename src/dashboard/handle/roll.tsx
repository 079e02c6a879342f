import { formatNumber } from "../parts/text.js";
import { MachineLink } from "./machine-link.js";
import { standingNames, standings, type Machine, type Standing } from "./machines.js";

const ROLL_IDS = 7;

interface Props {
  machines: readonly Machine[];
  totals: Record<Standing, number>;
  onMore: (standing: Standing) => void;
}

/** The machines that have not succeeded, by id, for a grid whose cells are too small to say. */
export function Roll({ machines, totals, onMore }: Props) {
  return (
    <dl class="facts roll">
      {standings.map((standing) => {
        const some = machines.filter((machine) => machine.standing === standing).slice(0, ROLL_IDS);
        if (standing === "succeeded" || some.length === 0) return null;
        return (
          <div key={standing}>
            <dt>{standingNames[standing]}</dt>
            <dd class="line">
              {some.map(({ id }) => (
                <MachineLink key={id} id={id} />
              ))}
              {totals[standing] > some.length && (
                <button class="link muted" onClick={() => onMore(standing)}>
                  and {formatNumber(totals[standing] - some.length)} more
                </button>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
