import type { RefusalCode } from "../problems/refusals.js";
import { chooseWording, findClient, type Client, type Wording } from "./client.js";
import type { Field } from "./fields.js";
import { buildFault, type Advice, type Fault } from "./hints.js";
import type { Note, SignalRequest } from "./signal.js";

/**
 * Collects what is wrong or odd about one request. Reading goes on past a fault, since a failure found later turns
 * every fault into a note. Only the first of each code is kept, so no request can make either list long.
 */
export class Findings {
  readonly faults: Fault[] = [];
  readonly notes: Note[] = [];
  /** These fields were made out in text that could not be parsed. Nothing but a failure comes of them. */
  readonly #salvaged: Field[] = [];

  constructor(private readonly request: Pick<SignalRequest, "fault" | "bodyIsWhole" | "userAgent">) {
    if (request.fault !== undefined) this.add(request.fault);
  }

  addSalvaged(fields: readonly Field[]): void {
    for (const field of fields) this.#salvaged.push(field);
  }

  /** Takes the salvaged fields that were added since the last call. */
  takeSalvaged(): Field[] {
    return this.#salvaged.splice(0);
  }

  add(fault: Fault): void {
    if (!this.has(fault.code)) this.faults.push(fault);
  }

  fault(code: RefusalCode, detail: string, advice: Advice): void {
    this.add(buildFault(code, detail, advice));
  }

  has(code: RefusalCode): boolean {
    return this.faults.some((fault) => fault.code === code);
  }

  note(code: Note["code"], detail: string): void {
    if (!this.notes.some((note) => note.code === code)) this.notes.push({ code, detail });
  }

  get client(): Client {
    return findClient(this.request.userAgent);
  }

  /** Gives the wording for the request's client. */
  word(wording: Wording): string {
    return chooseWording(this.client, wording);
  }

  /** Whether the body may go on beyond the bytes at hand. */
  get cutOff(): boolean {
    return this.has("too_large") || (this.has("bad_http") && !this.request.bodyIsWhole);
  }
}
