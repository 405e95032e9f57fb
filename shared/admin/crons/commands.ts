import { requireTopic } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import {
  type CronChanges,
  type CronMessage,
  cronDefaults,
  cronHeaders,
  cronLimits,
  type NewCron,
} from '../../contract/crons.ts';
import { HeadraceError, invalidField } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { randomId } from '../../lib/random.ts';
import type { CronRecord } from '../../model/cron.ts';
import { requireSchedule } from '../../model/cron-schedule.ts';
import { withSettings } from '../../model/cron-ticks.ts';
import type { TopicRecord } from '../../model/records.ts';
import { changeCron, cronsOfTopic } from '../../storage/crons.ts';
import { mayWriteNewShapes } from '../../storage/storage-version.ts';
import { type Author, requireUndeclared, withoutUndefined } from '../author.ts';
import { type CronName, cronNotFound } from './queries.ts';

/** The most that Headrace's own headers add to a message. */
const ADDED_BYTES = 200;

/** Pass `counted` if the caller has checked the topic's number of crons, which takes a read of them all. */
export async function createCron(
  context: Context,
  author: Author,
  { topic: topicName, name, ...given }: NewCron & CronName,
  { counted = false } = {},
): Promise<CronRecord> {
  const settings = { ...cronDefaults, ...withoutUndefined(given), cron: given.cron, message: given.message };
  requireSchedule(settings, context.clock.now());
  const topic = await requireTopic(context, topicName);
  author.precondition?.(topic);
  requireMessageFits(settings.message, topic.settings);
  await requireCronsAllowed(context);
  if (!counted) requireRoomForCrons(topicName, (await cronsOfTopic(context, topic.id)).length + 1);
  const id = randomId(context.random);
  const key = { topic: topicName, topicId: topic.id, name };
  return changeCron(context, key, (current) => {
    if (current?.id === id) return current;
    if (current) {
      const detail = `name: topic "${topicName}" already has a cron "${name}"`;
      throw new HeadraceError('already_exists', detail, { field: 'name' });
    }
    const now = context.clock.now();
    const { declares: declared, planId } = author;
    const record = { ...key, id, createdAt: now, settings, claimedUntil: now, claimed: [], declared, planId };
    return withSettings(record, settings, now);
  });
}

/** A tick that is already due is still published, as it was. A declared cron may be paused and resumed by anyone. */
export async function updateCron(
  context: Context,
  author: Author,
  { topic: topicName, name, ...request }: CronChanges & CronName,
): Promise<CronRecord> {
  const changes = withoutUndefined(request);
  const topic = await requireTopic(context, topicName);
  if (changes.message) requireMessageFits(changes.message, topic.settings);
  return changeCron(context, { topicId: topic.id, name }, (current) => {
    if (!current) throw cronNotFound({ topic: topicName, name });
    author.precondition?.(current);
    if (Object.keys(changes).some((field) => field !== 'paused')) requireUndeclared(author, current, `Cron "${name}"`);
    const settings = { ...current.settings, ...changes };
    requireSchedule(settings, context.clock.now());
    return withSettings(current, settings, context.clock.now());
  });
}

export async function deleteCron(context: Context, author: Author, { topic, name }: CronName): Promise<void> {
  const { id: topicId } = await requireTopic(context, topic);
  let found: string | undefined;
  await changeCron(context, { topicId, name }, (current) => {
    found ??= current?.id;
    // After a lost response, a cron of this name is someone else's new one.
    if (!current || current.id !== found) return current;
    author.precondition?.(current);
    requireUndeclared(author, current, `Cron "${name}"`);
    return undefined;
  });
  if (found === undefined) throw cronNotFound({ topic, name });
}

/** Release 0.1.0 would ignore a cron. */
export async function requireCronsAllowed(context: Context): Promise<void> {
  if (await mayWriteNewShapes(context)) return;
  throw new HeadraceError(
    'conflict',
    'Crons can be created once the upgrade is over, about 35 minutes after it began.',
  );
}

export function requireRoomForCrons(topic: string, count: number): void {
  if (count <= cronLimits.perTopic) return;
  throw new HeadraceError('limit_reached', `Topic "${topic}" can have at most ${cronLimits.perTopic} crons.`);
}

export function requireMessageFits(
  { body, bodyBase64 = '', key = '', tag = '', headers = {} }: CronMessage,
  { maxMessageBytes }: Pick<TopicRecord['settings'], 'maxMessageBytes'>,
): void {
  const mostHeaders = limits.headers - Object.keys(cronHeaders).length;
  if (Object.keys(headers).length > mostHeaders) throw invalidField('message.headers', `give at most ${mostHeaders}`);
  const text = [body, key, tag, ...Object.entries(headers).flat()].join('');
  const bytes = Buffer.byteLength(text) + Buffer.byteLength(bodyBase64, 'base64') + ADDED_BYTES;
  if (bytes <= maxMessageBytes) return;
  const detail = `message: ${bytes} bytes with the cron's own headers; this topic takes ${maxMessageBytes}`;
  throw new HeadraceError('message_too_large', detail, { field: 'message' });
}
