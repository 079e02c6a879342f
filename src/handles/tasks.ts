// A change to a large handle is carried out in steps, so that other handles' signals get their turn in between. The
// tasks that are left are stored with the handle as JSON, so their names and keys are part of the data format.
import type { Settings } from "./handle.js";
import type { Cutoff } from "./replacement/senders.js";

interface Paged {
  /** The last id that has been dealt with. */
  readonly afterId?: string;
}

interface MachineCutoff extends Cutoff {
  readonly id: string;
  /** The id has a new machine, and has not merely left. */
  readonly isNamed: boolean;
}

export type Task =
  | ({ readonly kind: "copySignals"; readonly snapshotPk: number } & Paged)
  | ({
      readonly kind: "deleteSignals" | "deleteMachines" | "deleteBoundTokens" | "renewBoundTokens" | "clearLateFlags";
    } & Paged)
  /** These bring ids in line with a new `expect`, which is stored already. */
  | ({ readonly kind: "respellMachines" | "respellSignals" | "respellTokens"; readonly hasExpect: boolean } & Paged)
  /** The first applies a new start or `lost_after` to each machine, and the second finds those that are lost. */
  | ({ readonly kind: "retimeMachines" | "findLosses" } & Paged)
  | { readonly kind: "forget"; readonly id: string; readonly isReplaced?: boolean }
  | { readonly kind: "retire"; readonly ids: readonly string[]; readonly keep: number | null; readonly more: boolean }
  /** These take away what replaced machines have reported, and the last judges the handle by what is left. */
  | ({ readonly kind: "replaceMachines"; readonly cuts: readonly MachineCutoff[] } & Paged)
  | ({ readonly kind: "replaceMembers"; readonly cutMs: number; readonly stayed: number } & Paged)
  | { readonly kind: "judgeReplaced" }
  /** `changed` holds the API's names of the settings that differ. */
  | {
      readonly kind: "applySettings";
      readonly settings: Settings;
      readonly changed: string[];
      readonly keepsSuccesses?: boolean;
    };

export type TaskOf<Kind> = Extract<Task, { kind: Kind }>;
