// The machines that one transaction has read or changed, so that a batch reads and writes them in bulk. Every change
// goes through here, which keeps the handle's tally, its feed and the stored output in step with the machines.
import { noMachines, recount, type Machine } from "../../machines/machine.js";
import type { Piece } from "../../machines/output.js";
import type { Sql } from "../../store/database.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import {
  findMachines,
  saveMachines,
  toMachinePk,
  toMachineRow,
  type MachineKey,
  type StoredMachine,
} from "../../store/tables/machines.js";
import { deletePieces, insertPieces, type OwnedPiece } from "../../store/tables/output.js";

interface CachedMachine {
  readonly handlePk: number;
  /** As it is in the table, if it is. */
  saved: StoredMachine | undefined;
  /** Undefined once it is removed. */
  machine: Machine | undefined;
  seq: number;
}

const toCacheKey = (handlePk: number, id: string) => `${handlePk} ${id}`;
const getTrimmedWeight = (machine: Machine | undefined) => machine?.beats?.output.trimmedWeight ?? 0;

export class MachineCache {
  /** Undefined stands for an id that is known to have no record. */
  readonly #known = new Map<string, CachedMachine | undefined>();
  readonly #changed = new Set<CachedMachine>();
  readonly #pieces: OwnedPiece[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly touch: (stored: StoredHandle) => void,
  ) {}

  has({ pk, handle }: StoredHandle, id: string): boolean {
    return handle.machines.known === 0 || this.#known.has(toCacheKey(pk, id));
  }

  /** Asks nothing about a handle that has no machines with records, as most have not. */
  async load(wanted: readonly { stored: StoredHandle; id: string }[]): Promise<void> {
    const keys: MachineKey[] = [];
    for (const { stored, id } of wanted) {
      if (this.has(stored, id)) continue;
      this.#known.set(toCacheKey(stored.pk, id), undefined);
      keys.push({ handle_pk: stored.pk, id });
    }
    if (keys.length > 0) this.adopt(await findMachines(this.sql, keys));
  }

  /** Takes in machines that were read otherwise, when nothing was waiting to be flushed. */
  adopt(found: readonly StoredMachine[]): Machine[] {
    return found.map((saved) => {
      const { machine, row } = saved;
      this.#known.set(toCacheKey(row.handle_pk, row.id), { handlePk: row.handle_pk, saved, machine, seq: row.seq });
      return machine;
    });
  }

  /** The id must have been loaded. */
  get({ pk, handle }: StoredHandle, id: string): Machine | undefined {
    return handle.machines.known === 0 ? undefined : this.#known.get(toCacheKey(pk, id))?.machine;
  }

  /** Gives the number for a machine that is about to be added. */
  nextNumber({ handle }: StoredHandle): number {
    return handle.machines.seq + 1;
  }

  /** Adds, changes or removes the machine that has this id. `pieces` are numbered on from the tally's `seq`. */
  set(stored: StoredHandle, id: string, machine: Machine | undefined, pieces: readonly Piece[] = []): void {
    const { pk: handlePk, handle } = stored;
    const entry = this.#known.get(toCacheKey(handlePk, id)) ?? {
      handlePk,
      saved: undefined,
      machine: undefined,
      seq: 0,
    };
    const before = entry.machine;
    if (machine === before) return;
    let seq = handle.machines.seq + pieces.length;
    const isNews = before?.state !== machine?.state || before?.stages !== machine?.stages || before?.id !== machine?.id;
    if (isNews || !before?.beats !== !machine?.beats) entry.seq = ++seq;
    entry.machine = machine;
    this.#known.set(toCacheKey(handlePk, id), undefined);
    if (machine !== undefined) {
      this.#known.set(toCacheKey(handlePk, machine.id), entry);
      for (const piece of pieces) this.#pieces.push({ handlePk, machinePk: toMachinePk(handlePk, machine), piece });
    }
    this.#changed.add(entry);
    const machines = Object.assign(recount(handle.machines, before, machine), { seq });
    stored.handle = Object.assign({}, handle, { machines: machines.known === 0 ? { ...noMachines, seq } : machines });
    this.touch(stored);
  }

  async flush(): Promise<void> {
    if (this.#changed.size === 0) return;
    const changes = [];
    const trims = [];
    for (const entry of this.#changed) {
      const { handlePk, saved, machine, seq } = entry;
      const row = machine && toMachineRow(handlePk, machine, seq);
      const pk = (row ?? saved?.row)?.pk;
      const fromWeight = getTrimmedWeight(saved?.machine);
      const toWeight = machine ? getTrimmedWeight(machine) : (saved?.machine.beats?.output.weight ?? 0);
      if (pk !== undefined && toWeight > fromWeight) trims.push([pk, fromWeight, toWeight] as const);
      changes.push({ before: saved?.row, after: row });
      entry.saved = machine && row && { machine, row };
    }
    this.#changed.clear();
    await saveMachines(this.sql, changes);
    await insertPieces(this.sql, this.#pieces.splice(0));
    await deletePieces(this.sql, trims);
  }
}
