/**
 * Crons, and the index by which the due ones of all topics are found.
 *
 * A cron's record names one index entry, which is written before the record and deleted only after the record has left
 * it. So a crash can leave a spare entry, but never a cron without one.
 */
import { randomId } from '../lib/random.ts';
import { fromSortable, sortable } from '../lib/sortable.ts';
import { type CronIndexEntry, type CronRecord, type CronRef, dueTimeOf } from '../model/cron.ts';
import type { Edit } from './collection.ts';
import type { StorageContext } from './context.ts';
import { between, compare } from './expression.ts';
import { PacedCollection } from './paced-collection.ts';
import type { Key } from './table.ts';
import { paceWrites } from './throughput.ts';

const INDEX = 'cron-due';
const records = new PacedCollection<CronRecord>('cron');

export interface DueCron extends CronRef, CronIndexEntry {
  readonly writtenAt: number;
}

type CronKey = Pick<CronRef, 'topicId' | 'name'>;

function nameOf({ topicId, name }: CronKey): string {
  return `${topicId}/${name}`;
}

function indexKey({ at, id }: CronIndexEntry): Key {
  return { pk: INDEX, sk: `${sortable(at)} ${id}` };
}

export function getCron(context: StorageContext, key: CronKey): Promise<CronRecord | undefined> {
  return records.get(context, nameOf(key));
}

/** Those of deleted topics too, until the cleaner has removed them. */
export function allCrons(context: StorageContext): Promise<CronRecord[]> {
  return records.all(context);
}

/** Up to `limit` of a topic's crons, from after the name `after`. A page has at most 1 MB. */
export async function queryCrons(
  context: StorageContext,
  topicId: string,
  { after = '', limit }: { after?: string | undefined; limit: number },
): Promise<{ crons: CronRecord[]; last: string | undefined }> {
  // A name has no "!" or "~", which sort before and after all of its characters.
  const where = between('sk', nameOf({ topicId, name: `${after}!` }), nameOf({ topicId, name: '~' }));
  const { documents, more } = await records.stored(context, where, limit);
  const crons = [...documents.values()];
  return { crons, last: more ? crons.at(-1)?.name : undefined };
}

export async function cronsOfTopic(context: StorageContext, topicId: string): Promise<CronRecord[]> {
  const all: CronRecord[] = [];
  let after: string | undefined;
  do {
    const { crons, last } = await queryCrons(context, topicId, { after, limit: 1000 });
    all.push(...crons);
    after = last;
  } while (after !== undefined);
  return all;
}

/** Creates, changes or removes a cron, as `Collection.change` does, and keeps the index in step. */
export async function changeCron<Result extends CronRecord | undefined>(
  context: StorageContext,
  key: CronKey,
  edit: Edit<CronRecord, Result>,
): Promise<Result> {
  const seen = new Map<string, CronIndexEntry>();
  const result = await records.change(context, nameOf(key), async (current): Promise<Result> => {
    const edited = await edit(current);
    if (edited === current) return edited;
    const at = edited && dueTimeOf(edited);
    let indexEntry = edited?.indexEntry;
    if (indexEntry?.at !== at)
      indexEntry = edited && at !== undefined ? await putEntry(context, edited, at) : undefined;
    for (const entry of [current?.indexEntry, indexEntry]) if (entry) seen.set(entry.id, entry);
    return edited && { ...edited, indexEntry };
  });
  for (const entry of seen.values()) {
    if (entry.id === result?.indexEntry?.id) continue;
    // One that stays is removed when it falls due.
    await deleteIndexEntry(context, entry).catch((error) => context.logEvent('removing a cron entry failed', error));
  }
  return result;
}

async function putEntry(
  context: StorageContext,
  { topic, topicId, name }: CronRef,
  at: number,
): Promise<CronIndexEntry> {
  const entry = { at, id: randomId(context.random) };
  await paceWrites(context, INDEX, 1);
  await context.storage.catalog.put({ ...indexKey(entry), topic, topicId, name, writtenAt: context.clock.now() });
  return entry;
}

export async function deleteIndexEntry(context: StorageContext, entry: CronIndexEntry): Promise<void> {
  await paceWrites(context, INDEX, 1);
  await context.storage.catalog.delete(indexKey(entry));
}

export async function hasIndexEntry(context: StorageContext, entry: CronIndexEntry): Promise<boolean> {
  return (await context.storage.catalog.get(indexKey(entry))) !== undefined;
}

/** The entries that are due by `until`, earliest first. */
export async function queryDueCrons(
  context: StorageContext,
  until: number,
  { eventual = false } = {},
): Promise<DueCron[]> {
  const range = { pk: INDEX, where: compare('sk', '<', sortable(until + 1)), eventual, anyFormat: true };
  const due: DueCron[] = [];
  for await (const item of context.storage.catalog.each(range)) {
    const { sk, topic, topicId, name, writtenAt } = item as unknown as Key & DueCron;
    due.push({ at: fromSortable(sk), id: sk.slice(sk.indexOf(' ') + 1), topic, topicId, name, writtenAt });
  }
  return due;
}

/** Removes some of a deleted topic's crons, and returns whether they were the last. */
export async function removeCronsOf(context: StorageContext, topicId: string): Promise<boolean> {
  const { crons, last } = await queryCrons(context, topicId, { limit: 25 });
  for (const cron of crons) await changeCron(context, cron, () => undefined);
  return last === undefined;
}
