import type { ReactNode } from 'react';
import type { GroupLag, MessagePlace } from '../../shared/contract/positions.ts';
import type { GroupBacklog, Stall } from '../../shared/contract/reports.ts';
import { PageLink } from '../kit/display.tsx';
import { formatDuration, formatNumber, NONE } from '../kit/format.ts';
import { translated } from '../kit/language.ts';
import { messagesPath } from '../pages/messages/paths.ts';

const causes = translated({
  accessRevoked: ['The topic has revoked its access', '主题已撤销其访问权限'],
  paused: ['Delivery is paused', '投递已暂停'],
  noConsumer: ['No consumer is running', '没有正在运行的消费者'],
  noTarget: ['It has no push target', '未设置推送目标'],
  blockedKey: ['A key is blocked', '有键被阻塞'],
  failing: ['Deliveries are failing', '投递持续失败'],
  limit: ['It is at a limit', '已达到上限'],
  leases: ['It is at its limit on leases', '已达到租约数上限'],
  rate: ['It is at its rate limit', '已达到速率上限'],
  key: ['It is at its limit for each key', '已达到每个键的上限'],
});

/** Why a group is not draining, in one line. */
export function stallText({ cause, limit, topic, reason }: Stall): string {
  return `${causes[limit ?? cause]}${topic ? ` (${topic})` : ''}${reason ? `: ${reason}` : ''}`;
}

export function messagePath({ topic, partition, offset }: MessagePlace): string {
  return messagesPath(topic, { tab: 'offset', partition: `${partition}`, offset: `${offset}` });
}

/** The oldest message's age, as a link to that message. */
export function Age({ of }: { of: Pick<GroupLag, 'lag' | 'lagSeconds' | 'oldest'> }): ReactNode {
  if (of.lag === 0) return NONE;
  const age = formatDuration(of.lagSeconds);
  return of.oldest ? <PageLink to={messagePath(of.oldest)}>{age}</PageLink> : age;
}

export function deadLetterCount({ deadLetters, moreDeadLetters }: GroupBacklog): string {
  return `${formatNumber(deadLetters)}${moreDeadLetters ? '+' : ''}`;
}
