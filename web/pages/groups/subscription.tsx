import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { GroupMode } from '../../../shared/contract/groups.ts';
import type { GroupLag } from '../../../shared/contract/positions.ts';
import type { Subscription } from '../../../shared/contract/subscriptions.ts';
import { shared } from '../../catalog/strings.ts';
import { api } from '../../kit/api.ts';
import { Confirm, DialogButton } from '../../kit/dialog.tsx';
import { Status, TopicLink } from '../../kit/display.tsx';
import { formatDuration } from '../../kit/format.ts';
import { filtering } from './filter-strings.ts';
import { Pause } from './pause.tsx';
import { Positions } from './positions.tsx';
import { Retries } from './retries.tsx';
import type { Rights } from './rights.ts';
import { Seek } from './seek.tsx';
import { EditSubscription } from './subscription-forms.tsx';
import { retrying, seeking, subscribing } from './subscription-strings.ts';

interface CardProps {
  readonly subscription: Subscription;
  readonly mode: GroupMode;
  readonly lag: GroupLag | undefined;
  readonly rights: Rights;
}

const button = { size: 'xs' } as const;

/** The settings that decide which messages come, and when. */
function summaryOf(subscription: Subscription): string[] {
  const { maxAttempts, retryDelaySeconds, delaySeconds, tags, partitions, pausedPartitions } = subscription;
  const details = [
    [subscribing.priority, subscription.priority],
    [subscribing.maxRate, subscription.maxMessagesPerSecond],
    [subscribing.delay, delaySeconds > 0 && formatDuration(delaySeconds)],
    [subscribing.tags, tags.join(', ')],
    [filtering.filter, subscription.filter && JSON.stringify(subscription.filter)],
    [subscribing.partitions, partitions?.join(', ')],
    [subscribing.maxInFlightPerKey, subscription.maxInFlightPerKey],
    [subscribing.pausedPartitions, pausedPartitions.join(', ')],
  ];
  return [
    subscribing.summary(maxAttempts, formatDuration(retryDelaySeconds)),
    ...details.flatMap(([label, value]) => (value ? `${label}: ${value}` : [])),
    ...(subscription.fair ? [subscribing.fair] : []),
    ...(subscription.blockOnDeadLetter ? [subscribing.block] : []),
  ];
}

export function SubscriptionCard({ subscription, mode, lag, rights }: CardProps): ReactNode {
  const { group, topic, failTopic, paused } = subscription;
  const changeable = rights.own && !subscription.declared;
  const positions = lag?.partitions.filter((each) => each.topic === topic) ?? [];
  const retries = lag?.failPartitions.filter((each) => each.topic === failTopic && each.endOffset > 0) ?? [];
  return (
    <Paper withBorder p="sm" component="section" aria-label={subscribing.settingsOf(topic)}>
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <Stack gap={2} miw={0} flex="1 1 240px">
            <Group gap="xs">
              <Title order={3} size="h5" miw={0}>
                <TopicLink name={topic} />
              </Title>
              {paused && <Status tone="warning">{shared.paused}</Status>}
              {subscription.ordered && <Status>{subscribing.ordered}</Status>}
              {subscription.declared && <Status>{shared.declared}</Status>}
            </Group>
            <Text size="xs" c="dimmed" className="prose">
              {summaryOf(subscription).join(' · ')} · {subscribing.failTopic}: <TopicLink name={failTopic} />
            </Text>
          </Stack>
          <Group gap="xs">
            {rights.operate && (
              <>
                <DialogButton label={retrying.retries} title={retrying.title(topic)} button={button} size="xl">
                  {(close) => <Retries group={group} topic={topic} close={close} />}
                </DialogButton>
                <DialogButton label={seeking.seek} title={seeking.title(topic)} button={button}>
                  {(close) => <Seek group={group} topic={topic} positions={positions} close={close} />}
                </DialogButton>
                <Pause target={{ group, topic }} paused={paused} {...button} />
              </>
            )}
            <DialogButton label={shared.settings} title={subscribing.settingsOf(topic)} button={button}>
              {(close) => <EditSubscription subscription={subscription} changeable={changeable} close={close} />}
            </DialogButton>
            {changeable && (
              <Confirm
                label={subscribing.unsubscribe}
                button={button}
                title={subscribing.unsubscribeQuestion(topic)}
                consequence={subscribing.unsubscribeEffect}
                typed={topic}
                onConfirm={() => api.unsubscribe({ group, topic })}
              />
            )}
          </Group>
        </Group>
        {lag?.truncated && (
          <Text size="xs" c="dimmed">
            {subscribing.truncated}
          </Text>
        )}
        {positions.length > 0 && (
          <Positions subscription={subscription} mode={mode} rows={[...positions, ...retries]} rights={rights} />
        )}
      </Stack>
    </Paper>
  );
}
