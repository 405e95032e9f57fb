import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import type { NewMessage } from '../contract/messages.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';

/** Later times have no four-digit year in UTC. */
const LATEST_TIME = Date.parse('9999-12-31T23:59:59.999Z');

/** When a message expires, by the queue's clock. `sentAt` is the moment of `arrivedAt` by the producer's clock. */
export function expiryTime(
  { expiresInSeconds, expiresAt, queuedAt }: NewMessage,
  arrivedAt: number,
  sentAt: number,
): number | undefined {
  if (expiresAt !== undefined) return Math.min(Math.max(0, Date.parse(expiresAt)), LATEST_TIME);
  if (expiresInSeconds === undefined) return undefined;
  const waitedMs = queuedAt === undefined ? 0 : Math.max(0, sentAt - Date.parse(queuedAt));
  return Math.max(0, arrivedAt - waitedMs + expiresInSeconds * 1000);
}

/** Release 0.1.0 cannot read a batch in which a message expires. */
export async function requireExpiryAllowed(context: Context, messages: readonly NewMessage[]): Promise<void> {
  const index = messages.findIndex(({ expiresInSeconds, expiresAt }) => (expiresInSeconds ?? expiresAt) !== undefined);
  if (index < 0 || (await mayWriteNewShapes(context))) return;
  const field = `messages[${index}].${messages[index]?.expiresAt === undefined ? 'expiresInSeconds' : 'expiresAt'}`;
  const detail = `${field}: a message can expire once the upgrade from 0.1.0 has finished. Try again in half an hour.`;
  throw new HeadraceError('conflict', detail, { field });
}
