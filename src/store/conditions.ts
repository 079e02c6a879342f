import type { Value } from "./database.js";

/** A WHERE clause put together from the filters that were given. */
export class Conditions {
  readonly #texts: string[] = [];
  readonly values: Value[] = [];

  add(text: string, ...values: Value[]): this {
    this.#texts.push(text);
    this.values.push(...values);
    return this;
  }

  get text(): string {
    return this.#texts.join(" AND ") || "1 = 1";
  }
}
