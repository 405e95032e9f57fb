interface Entry<T> {
  readonly key: string;
  readonly value: T;
  readonly size: number;
  older: Entry<T> | undefined;
  newer: Entry<T> | undefined;
}

/**
 * Holds values up to a total size, and evicts the least recently used. The `lru-cache` package does the same, but would
 * add 20 KB to every Lambda bundle.
 */
export class LruCache<T> {
  readonly #maxSize: number;
  readonly #sizeOf: (value: T) => number;
  readonly #entries = new Map<string, Entry<T>>();
  #totalSize = 0;
  #oldest: Entry<T> | undefined;
  #newest: Entry<T> | undefined;

  /** `sizeOf` measures a value that is set without a size. */
  constructor(maxSize: number, sizeOf: (value: T) => number = () => 1) {
    this.#maxSize = maxSize;
    this.#sizeOf = sizeOf;
  }

  /** The number of entries. */
  get size(): number {
    return this.#entries.size;
  }

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#unlink(entry);
    this.#append(entry);
    return entry.value;
  }

  /** A value that is larger than the whole cache is not kept, and evicts only the key's previous value. */
  set(key: string, value: T, { size } = { size: this.#sizeOf(value) }): void {
    this.delete(key);
    if (size > this.#maxSize) return;
    const entry = { key, value, size, older: undefined, newer: undefined };
    this.#entries.set(key, entry);
    this.#append(entry);
    this.#totalSize += size;
    while (this.#oldest && this.#totalSize > this.#maxSize) this.delete(this.#oldest.key);
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#unlink(entry);
    this.#totalSize -= entry.size;
  }

  #append(entry: Entry<T>): void {
    entry.older = this.#newest;
    entry.newer = undefined;
    if (this.#newest) this.#newest.newer = entry;
    else this.#oldest = entry;
    this.#newest = entry;
  }

  #unlink({ older, newer }: Entry<T>): void {
    if (older) older.newer = newer;
    else this.#oldest = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
  }
}
