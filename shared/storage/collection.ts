import { HeadraceError } from '../contract/errors.ts';
import { randomId } from '../lib/random.ts';
import { fromPageToken, toPageToken } from '../model/page-token.ts';
import type { StorageContext } from './context.ts';
import { type Clause, type Item, is } from './expression.ts';
import { checkFormat } from './format.ts';
import { unlessReplaced } from './pins.ts';
import { CONFLICT, retryOnConflict } from './retry-on-conflict.ts';
import { type Key, timeToLive } from './table.ts';

/** Changes are promised to take effect within 5 s. This leaves one second for the request that read the cache. */
export const CATALOG_CACHE_MS = 4000;
const EVENTUAL_MS = 1000;
const MAX_DOCUMENT_BYTES = 350_000;
const MAX_SCANNED_PER_PAGE = 5000;
/** With one more document, and escaped into a result, this still fits Lambda's 6 MB. */
const MAX_PAGE_BYTES = 2_000_000;

export interface Listing<T> {
  readonly limit: number;
  readonly pageToken?: string | undefined;
  readonly descending?: boolean;
  readonly keep?: (document: T) => boolean;
}

/**
 * Returns the new document, the same one to leave it, or undefined for none. It may be called several times. Build the
 * new document on `...current`, which may hold fields that a later release added.
 */
export type Edit<T, Result> = (current: T | undefined) => Result | Promise<Result>;

/**
 * JSON documents of one kind in the catalog, by name. Changes are atomic, one document at a time.
 * A read by name never returns a document that has replaced the one its request was authorised for.
 */
export class Collection<T extends object> {
  readonly #kind: string;
  readonly #expiresAt: (document: T) => number | undefined;
  readonly #fillDefaults: (stored: T, context: StorageContext) => T;
  /** The items of the documents that `change` wrote and returned. */
  readonly #written = new WeakMap<T, Item>();

  /**
   * A document past `expiresAt` counts as absent, and DynamoDB removes it some time later.
   * Every read goes through `fillDefaults`, which adds the settings that an earlier release did not store.
   */
  constructor(
    kind: string,
    expiresAt: (document: T) => number | undefined = () => undefined,
    fillDefaults: (stored: T, context: StorageContext) => T = (stored) => stored,
  ) {
    this.#kind = kind;
    this.#expiresAt = expiresAt;
    this.#fillDefaults = fillDefaults;
  }

  async get(context: StorageContext, name: string): Promise<T | undefined> {
    context.documentCache.invalidate(this.#cacheKey(name));
    return this.cached(context, name);
  }

  /** As it was at most 4 s ago, and no earlier than this process's own last change. Do not modify the result. */
  async cached(context: StorageContext, name: string, maxAgeMs = CATALOG_CACHE_MS): Promise<T | undefined> {
    const document = await context.documentCache.getOrLoad(this.#cacheKey(name), maxAgeMs, async () =>
      this.#read(context, await context.storage.catalog.get(this.#key(name))),
    );
    // Outside the cache, which requests share.
    return unlessReplaced(context, this.#kind, name, document as T | undefined);
  }

  /** Caches these documents with one half-price read. It may be a second behind, so they count as a second old. */
  async preload(context: StorageContext, names: readonly string[]): Promise<void> {
    const { documentCache, storage, clock } = context;
    const missing = names.filter((name) => !documentCache.get(this.#cacheKey(name), CATALOG_CACHE_MS));
    const keys = missing.map((name) => this.#key(name));
    const asOf = clock.now() - EVENTUAL_MS;
    const items = await storage.catalog.getMany(keys, true);
    for (const [index, name] of missing.entries())
      documentCache.setUnlessNewer(this.#cacheKey(name), this.#read(context, items[index]), asOf);
  }

  async getMany(context: StorageContext, names: readonly string[]): Promise<(T | undefined)[]> {
    const items = await context.storage.catalog.getMany(names.map((name) => this.#key(name)));
    return names.map((name, index) => unlessReplaced(context, this.#kind, name, this.#read(context, items[index])));
  }

  /**
   * Creates, changes or removes a document. After a lost response, `edit` may be shown its own earlier result. Pass an
   * earlier result as `likely` to save the read. If it is out of date, that costs a failed write.
   */
  async change<Result extends T | undefined>(
    context: StorageContext,
    name: string,
    edit: Edit<T, Result>,
    likely?: T,
  ): Promise<Result> {
    const { catalog } = context.storage;
    let tried: { revision: string; document: Result } | undefined;
    try {
      return await retryOnConflict(context, `"${name}"`, async (tries) => {
        const assumed = likely && tries === 0 ? this.#written.get(likely) : undefined;
        const item = assumed ?? (await catalog.get(this.#key(name)));
        if (tried && item?.revision === tried.revision) return tried.document;
        const current = this.#read(context, item);
        const document = await edit(current);
        if (document === current) return assumed ? CONFLICT : document;
        tried = { revision: randomId(context.random), document };
        const unchanged = [is('revision', item?.revision)];
        if (!document) return (await catalog.delete(this.#key(name), unchanged)) ? document : CONFLICT;
        const changed = { ...(current && item), ...this.#item(name, document, tried.revision) };
        if (!(await catalog.put(changed, unchanged))) return CONFLICT;
        this.#written.set(document, changed);
        return document;
      });
    } finally {
      context.documentCache.invalidate(this.#cacheKey(name));
    }
  }

  /** Writes without looking, where the last writer may win. */
  async put(context: StorageContext, name: string, document: T): Promise<void> {
    await context.storage.catalog.put(this.#item(name, document, randomId(context.random)));
    context.documentCache.invalidate(this.#cacheKey(name));
  }

  async remove(context: StorageContext, names: readonly string[]): Promise<void> {
    await context.storage.catalog.deleteEach(names.map((name) => this.#key(name)));
    for (const name of names) context.documentCache.invalidate(this.#cacheKey(name));
  }

  /** Removes in batches, whatever their format, documents that DynamoDB's time to live would remove anyway. */
  removeExpired(context: StorageContext, names: readonly string[]): Promise<void> {
    return context.storage.catalog.deleteMany(names.map((name) => this.#key(name)));
  }

  /**
   * Every document in the order of names, from after `after`. One that is damaged or of a later format throws, unless
   * `onUnreadable` is given. Do not give it where a missing document would be taken for a deleted one.
   */
  async *each(context: StorageContext, after?: string, onUnreadable?: (error: Error) => void): AsyncGenerator<T> {
    for await (const item of context.storage.catalog.each({ pk: this.#kind, after, anyFormat: true })) {
      let document: T | undefined;
      try {
        document = this.#read(context, checkFormat(item));
      } catch (cause) {
        if (!onUnreadable) throw cause;
        onUnreadable(new Error(`Cannot read ${this.#kind} "${item.sk}": ${(cause as Error).message}`, { cause }));
      }
      if (document) yield document;
    }
  }

  /** An `eventual` read is half the price, and may miss a write of the last second or so. */
  async all(context: StorageContext, { eventual = false } = {}): Promise<T[]> {
    const documents: T[] = [];
    for await (const item of context.storage.catalog.each({ pk: this.#kind, eventual })) {
      const document = this.#read(context, item);
      if (document) documents.push(document);
    }
    return documents;
  }

  /** The first documents whose names meet a condition on `sk`, by name. Unlike other reads it has expired ones too. */
  async stored(
    context: StorageContext,
    where: Clause,
    limit: number,
  ): Promise<{ documents: Map<string, T>; more: boolean }> {
    const { items, last } = await context.storage.catalog.query({ pk: this.#kind, where, limit });
    const documents = new Map<string, T>(items.map((item) => [item.sk as string, this.#parse(context, item)]));
    return { documents, more: last !== undefined };
  }

  /** One page of a listing. It looks at a bounded number of documents, so a filtered page may be short. */
  async page(
    context: StorageContext,
    listing: Listing<T>,
  ): Promise<{ documents: T[]; nextPageToken: string | undefined }> {
    const { limit, descending, keep = () => true } = listing;
    const range = {
      pk: this.#kind,
      after: fromPageToken(listing.pageToken),
      limit: Math.max(2 * limit, 200),
      descending,
    };
    const documents: T[] = [];
    let [scanned, bytes] = [0, 0];
    let last: string | undefined;
    for await (const item of context.storage.catalog.each(range)) {
      const document = this.#read(context, item);
      const wanted = document !== undefined && keep(document);
      const isFull = documents.length === limit || bytes > MAX_PAGE_BYTES;
      if ((wanted && isFull) || scanned++ === MAX_SCANNED_PER_PAGE) {
        return { documents, nextPageToken: toPageToken(last) };
      }
      if (wanted) {
        documents.push(document);
        bytes += Buffer.byteLength(item.json as string);
      }
      last = item.sk as string;
    }
    return { documents, nextPageToken: undefined };
  }

  #key(name: string): Key {
    return { pk: this.#kind, sk: name };
  }

  #cacheKey(name: string): string {
    return `${this.#kind}\n${name}`;
  }

  #item(name: string, document: T, revision: string): Key & Item {
    const json = JSON.stringify(document);
    if (Buffer.byteLength(json) > MAX_DOCUMENT_BYTES) {
      throw new HeadraceError('limit_reached', `The settings of "${name}" would pass ${MAX_DOCUMENT_BYTES} bytes.`);
    }
    const expiresAt = this.#expiresAt(document);
    return { ...this.#key(name), json, revision, ttl: expiresAt && timeToLive(expiresAt) };
  }

  #parse(context: StorageContext, item: Item): T {
    return this.#fillDefaults(JSON.parse(item.json as string), context);
  }

  #read(context: StorageContext, item: Item | undefined): T | undefined {
    const document = item && this.#parse(context, item);
    const expiresAt = document && this.#expiresAt(document);
    return expiresAt !== undefined && expiresAt <= context.clock.now() ? undefined : document;
  }
}
