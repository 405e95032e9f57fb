import { Collection } from './collection.ts';
import type { StorageContext } from './context.ts';

/** Raise it in a release that stores a shape which the release before would misread. Release 0.1.0 is version 1. */
export const STORAGE_VERSION = 2;
/** Twice the longest that a replaced function can run, which leaves time for the deployment to replace them all. */
const UPGRADE_WAIT_MS = 30 * 60_000;
/** The check runs every 5 minutes. A longer silence than this may have been a rollback. */
const LONGEST_SILENCE_MS = 12 * 60_000;

interface StorageVersionRecord {
  /** Every function that can still run reads the shapes of this version. It never goes down. */
  readonly version: number;
  readonly upgrade?: { readonly version: number; readonly since: number; readonly seenAt: number } | undefined;
}

const markers = new Collection<StorageVersionRecord>('deployment');
const NAME = 'storage-version';

/** Whether shapes that the previous release would misread may be written. Ask only when about to write one. */
export async function mayWriteNewShapes(context: StorageContext): Promise<boolean> {
  const known = await markers.cached(context, NAME, Number.POSITIVE_INFINITY);
  return known !== undefined && (isCurrent(known) || isCurrent(await markers.cached(context, NAME)));
}

function isCurrent(marker: StorageVersionRecord | undefined): boolean {
  return marker !== undefined && marker.version >= STORAGE_VERSION;
}

/** Call this only where no earlier release can be running: in a new deployment, or a process with tables of its own. */
export async function allowNewShapes(context: StorageContext): Promise<void> {
  await markers.change(context, NAME, (current) =>
    isCurrent(current) ? current : { ...current, version: STORAGE_VERSION },
  );
}

/** Records that this release is running, and allows its shapes once it has run for long enough without a break. */
export async function advanceStorageVersion(context: StorageContext): Promise<void> {
  if (await mayWriteNewShapes(context)) return;
  await markers.change(context, NAME, (current = { version: 1 }) => {
    if (isCurrent(current)) return current;
    const now = context.clock.now();
    const { upgrade } = current;
    const since =
      upgrade?.version === STORAGE_VERSION && now - upgrade.seenAt <= LONGEST_SILENCE_MS ? upgrade.since : now;
    return now - since >= UPGRADE_WAIT_MS
      ? { ...current, version: STORAGE_VERSION, upgrade: undefined }
      : { ...current, upgrade: { version: STORAGE_VERSION, since, seenAt: now } };
  });
}
