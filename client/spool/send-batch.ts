import { join } from 'node:path';
import type { HeadraceError } from '../../shared/contract/errors.ts';
import {
  type BufferContext,
  concernsTopic,
  isStall,
  possibleDuplicates,
  refused,
  stalled,
  watchWindow,
} from '../producer/buffer.ts';
import type { SpoolSettings } from '../producer/buffered-options.ts';
import { appendOnce } from './append-file.ts';
import { idempotencyKey, type SpooledMessage } from './format.ts';
import type { SpoolBatch } from './spool-file.ts';
import type { SpoolStore } from './store.ts';

export interface SpoolContext extends BufferContext {
  readonly settings: SpoolSettings;
  readonly store: SpoolStore;
}

/** Returns false if the producer closed first. Nothing else makes it give up. */
export async function sendBatch(
  spool: SpoolContext,
  batch: SpoolBatch,
  topic: string,
  messages: SpooledMessage[],
  holdUp: () => void,
): Promise<boolean> {
  const { sender, store, settings, report } = spool;
  if (sender.stopped) return false;
  if (!batch.tried) {
    batch.tried = { atMs: Date.now(), count: batch.count };
    await noteIfPossible(batch, ['tried', batch.number, batch.tried.atMs, batch.count], settings.fsync !== 'never');
  }
  if (batch.tried.count !== batch.count) {
    report(possibleDuplicates(topic, messages.length, 'their batch was damaged after it was first sent'));
  }
  const checkWindow = watchWindow(spool, topic, messages.length, batch.tried.atMs);
  checkWindow();
  let storedPositions: number[] = [];
  const shipping = sender.sendBatch({
    topic,
    messages,
    idempotencyKey: (left) => idempotencyKey(batch.file.id, left),
    shouldRetry: (error) => {
      if (isStall(error)) report(stalled(error));
      checkWindow();
      if (concernsTopic(error)) holdUp();
      return true;
    },
    onRefused: async (message, error) => {
      await setAside(spool, batch, message, error, storedPositions);
      storedPositions = [];
    },
    onStored: (stored) => {
      storedPositions.push(...stored.map(({ position }) => position));
      store.discount(batch, stored.length);
    },
    onPossibleDuplicates: (count, why) => report(possibleDuplicates(topic, count, why)),
  });
  return shipping.then(
    () => true,
    () => false,
  );
}

/**
 * The copy is made first, so that a crash cannot lose the message. The note is made before the rest of the batch is
 * sent, so that after a crash the rest is the same request, even if the server would by then take the whole. The parts
 * of a split batch that are already stored are not among the rest, so the same note lists them.
 */
async function setAside(
  { settings, store, report }: SpoolContext,
  batch: SpoolBatch,
  { topic, json, position }: SpooledMessage,
  error: HeadraceError,
  storedPositions: readonly number[],
): Promise<void> {
  const path = join(settings.path, `${settings.name}.refused.jsonl`);
  const why = JSON.stringify({ refusedAt: new Date(), code: error.code, detail: error.message, topic });
  const sync = settings.fsync !== 'never';
  await appendOnce(path, Buffer.from(`${why.slice(0, -1)},"message":${json}}\n`), sync);
  await batch.file.note(['aside', position, ...storedPositions], sync);
  batch.file.aside.add(position);
  store.discount(batch, 1);
  report(refused(topic, json, error, path));
}

/** A full disk must not stop the sending that would empty it. Without the note, a batch is repeated under its key. */
export async function noteIfPossible(
  batch: SpoolBatch,
  ...note: Parameters<SpoolBatch['file']['note']>
): Promise<void> {
  await batch.file.note(...note).catch(() => undefined);
}
