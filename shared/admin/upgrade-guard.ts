import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';

/** Settings that release 0.1.0 would ignore. Each is off while it is null, false or 0. */
const NEW_SETTINGS = ['filter', 'fair', 'maxInFlightPerKey', 'priority', 'maxMessagesPerSecond'] as const;

/** Refuses to turn on a setting while a function that would ignore it may still be running. */
export async function requireUpgradedFor(
  context: Context,
  changes: Partial<Record<(typeof NEW_SETTINGS)[number], unknown>>,
): Promise<void> {
  const field = NEW_SETTINGS.find((name) => changes[name]);
  if (!field || (await mayWriteNewShapes(context))) return;
  const detail = `${field}: this can be set once the upgrade from 0.1.0 has finished. Try again in half an hour.`;
  throw new HeadraceError('conflict', detail, { field });
}
