import { problem, type Problem, type Refusal } from "../problems/problem.js";
import type { RefusalCode } from "../problems/refusals.js";
import type { Note } from "./signal.js";

/**
 * What is wrong or odd about one request. Reading goes on past a fault, since a failure found later turns every
 * fault into a note. Only the first of each code is kept, so no request can make either list long.
 */
export class Findings {
  readonly faults: Refusal[] = [];
  readonly notes: Note[] = [];

  add(fault: Refusal): void {
    if (!this.has(fault.code)) this.faults.push(fault);
  }

  fault(code: RefusalCode, detail: string, hint: Problem["hint"]): void {
    this.add(problem(code, detail, { hint }));
  }

  has(code: RefusalCode): boolean {
    return this.faults.some((fault) => fault.code === code);
  }

  note(code: Note["code"], detail: string): void {
    if (!this.notes.some((note) => note.code === code)) this.notes.push({ code, detail });
  }

  /** Whether the body may go on beyond the bytes at hand. */
  get cutOff(): boolean {
    return this.has("too_large") || this.has("bad_http");
  }
}
