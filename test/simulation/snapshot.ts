import { requireGroup, requireTopic } from '../../shared/catalog/lookup.ts';
import type { Context } from '../../shared/context/context.ts';
import type { Message } from '../../shared/contract/messages.ts';
import type { GroupLag, PartitionLag } from '../../shared/contract/positions.ts';
import { eachDeadLetter } from '../../shared/storage/dead-letters.ts';
import { invoke } from './api.ts';
import type { Archive, Trimmed } from './archive.ts';
import { unfiredOriginals } from './checks/deduplication.ts';
import { collectSent, isScheduled, isStored } from './evidence/messages.ts';
import type { History } from './history.ts';
import { labelOf } from './labels.ts';
import { type GroupPlan, type Plan, TOPIC } from './plan.ts';

/** What the queue holds of one topic at one instant. */
export interface Snapshot {
  readonly topic: string;
  /** By partition and offset, with all that was ever trimmed. */
  readonly log: (Message | Trimmed)[];
  readonly positions: (PartitionLag & { group: string })[];
  readonly failPositions: Snapshot['positions'];
  readonly deadLetters: {
    group: string;
    member: string | undefined;
    label: string;
    attempts: number;
    reason: string;
  }[];
  /** What has yet to happen. */
  readonly pending: string[];
  readonly drained: boolean;
}

async function readLog(context: Context, topic: string, pending: string[]): Promise<Message[]> {
  const log: Message[] = [];
  for (const partition of (await requireTopic(context, topic)).partitions.keys()) {
    for (let offset = 0, end = 1; offset < end; ) {
      const page = await invoke(context, 'read', { topic, partition, offset, limit: 1000 });
      if (page.nextOffset === offset && offset < page.endOffset) pending.push(`no reading past ${partition}/${offset}`);
      log.push(...page.messages);
      [offset, end] = [page.nextOffset, page.nextOffset === offset ? 0 : page.endOffset];
    }
  }
  return log;
}

async function readDeadLetters(
  context: Context,
  group: string,
  topic: string,
  log: Message[],
): Promise<Snapshot['deadLetters']> {
  const letters: Snapshot['deadLetters'] = [];
  for (const { id } of (await requireGroup(context, group)).subscriptions.filter((each) => each.topic === topic)) {
    for await (const { origin, reason } of eachDeadLetter(context, id)) {
      const message = log.find((stored) => stored.id === origin.id);
      letters.push({
        group,
        member: origin.member,
        label: message ? labelOf(message) : origin.id,
        attempts: origin.attempts,
        reason,
      });
    }
  }
  return letters;
}

function backlogOf({ name, mode, consumers }: GroupPlan, { lag, retrying, members = [] }: GroupLag): string[] {
  if (lag > 0) return [`${name} has lag ${lag}, ${retrying} of it retrying`];
  return mode === 'broadcast' && members.length < consumers.length ? [`a member of ${name} has no position`] : [];
}

/** `context` meets no fault and no delay, so time passes only if it has to wait out a hole. Then it must look again. */
export async function takeSnapshot(
  context: Context,
  topic: string,
  plan: Plan,
  history: History,
  archive: Archive,
): Promise<Snapshot> {
  const startedAt = context.clock.now();
  const pending: string[] = [];
  const trimmed = topic === TOPIC ? await archive.messages() : [];
  const log = [...trimmed, ...(await readLog(context, topic, pending))].sort((a, b) => a.partition - b.partition);
  for (const sent of collectSent(history.about(topic), log).values())
    if (isScheduled(sent) && sent.acknowledgedAt < Infinity && !isStored(sent))
      pending.push(`${sent.label} has not fired`);
  pending.push(...unfiredOriginals(history.about(topic), log));
  const deadLetters: Snapshot['deadLetters'] = [];
  const positions: Snapshot['positions'] = [];
  const failPositions: Snapshot['positions'] = [];
  for (const group of plan.groups.filter(({ subscriptions }) => subscriptions.some((each) => each.topic === topic))) {
    const lag = await invoke(context, 'lag', { group: group.name, topic });
    positions.push(...lag.partitions.map((position) => ({ ...position, group: group.name })));
    failPositions.push(...lag.failPartitions.map((position) => ({ ...position, group: group.name })));
    pending.push(...backlogOf(group, lag));
    deadLetters.push(...(await readDeadLetters(context, group.name, topic, log)));
  }
  if (context.clock.now() > startedAt) pending.push('the log had a hole');
  return { topic, log, positions, failPositions, deadLetters, pending, drained: pending.length === 0 };
}
