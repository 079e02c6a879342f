/** A map that holds its newest entries, between half of `limit` and all of it, at a constant cost for each. */
export class Recent<Value> {
  #young = new Map<string, Value>();
  #old = new Map<string, Value>();

  constructor(private readonly limit: number) {}

  get(key: string): Value | undefined {
    return this.#young.get(key) ?? this.#old.get(key);
  }

  set(key: string, value: Value): void {
    if (this.#young.set(key, value).size < this.limit / 2) return;
    this.#old = this.#young;
    this.#young = new Map();
  }
}
