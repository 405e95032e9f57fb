import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Topic } from '../../../shared/contract/topics.ts';
import { live, minutely } from '../../catalog/refresh.ts';
import { RotateSecret } from '../../catalog/rotate-secret.tsx';
import { shared } from '../../catalog/strings.ts';
import { Traffic, useTrafficStep } from '../../catalog/traffic.tsx';
import { api, useApi } from '../../kit/api.ts';
import { Chart } from '../../kit/chart.tsx';
import { Confirm } from '../../kit/dialog.tsx';
import { Facts, Figures, Time } from '../../kit/display.tsx';
import { formatBytes, formatDuration, formatNumber, NONE } from '../../kit/format.ts';
import { Section } from '../../kit/page.tsx';
import { words } from '../../kit/strings.ts';
import { t } from './strings.ts';

function Removal({ topic: { name, subscribers, declared, failTopicOf } }: { topic: Topic }): ReactNode {
  return (
    <Section title={shared.irreversible}>
      <Group gap="xs">
        <Confirm
          label={t.purge}
          title={t.purgeQuestion(name)}
          consequence={failTopicOf ? t.purgeRetriesEffect : t.purgeEffect}
          typed={name}
          done={t.purged}
          onConfirm={() => api.purgeTopic({ topic: name })}
        />
        {!declared && !failTopicOf && (
          <Confirm
            label={t.delete}
            title={t.deleteQuestion(name)}
            consequence={`${t.deleteEffect} ${subscribers.length > 0 ? t.unsubscribeFirst(subscribers.join(', ')) : ''}`}
            typed={name}
            done={shared.deleted(name)}
            onConfirm={() => api.deleteTopic({ topic: name }).then(() => navigate('/topics'))}
          />
        )}
      </Group>
      {declared && <Text size="sm">{shared.declaredHint}</Text>}
    </Section>
  );
}

export function Overview({ topic, owned }: { topic: Topic; owned: boolean }): ReactNode {
  const traffic = useApi('getTopicTraffic', { topic: topic.name, step: useTrafficStep() }, minutely);
  const partitions = useApi('listTopicPartitions', { topic: topic.name }, live).data?.partitions;
  const total = (field: 'messages' | 'bytes'): number => partitions?.reduce((sum, each) => sum + each[field], 0) ?? 0;
  const rotate = owned && topic.contacts.webhookUrl && (
    <RotateSecret
      label={shared.alertSecret}
      rotate={(request) => api.rotateTopicAlertSecret({ ...request, topic: topic.name })}
    />
  );
  return (
    <>
      <Figures
        items={[
          [t.storedMessages, partitions ? formatNumber(total('messages')) : NONE],
          [t.stored, partitions ? formatBytes(total('bytes')) : NONE],
          [t.partitions, topic.partitions],
          [t.subscribers, topic.subscribers.length],
        ]}
      />
      <Traffic query={traffic}>
        {(points, stepSeconds) => (
          <Chart
            title={t.bytesPerSecond}
            points={points}
            format={formatBytes}
            lines={[{ label: shared.published, value: ({ bytes }) => bytes / stepSeconds }]}
          />
        )}
      </Traffic>
      <Section title={t.about} actions={rotate}>
        <Facts
          items={[
            [shared.owners, topic.owners.join(', ')],
            [words.team, topic.team],
            [t.retention, formatDuration(topic.retentionSeconds)],
            [t.keepUnconsumed, topic.keepUnconsumed ? words.yes : words.no],
            [t.deduplicationWindow, formatDuration(topic.deduplicationWindowSeconds)],
            [t.expected, formatNumber(topic.expectedDailyMessages)],
            [t.autoGrow, topic.autoGrow ? words.yes : words.no],
            [t.maxPartitionBytes, formatNumber(topic.maxPartitionBytes)],
            [t.maxMessageBytes, formatNumber(topic.maxMessageBytes)],
            [t.quotaBytes, formatNumber(topic.quotaBytes)],
            [t.maxRate, topic.maxMessagesPerSecond ?? shared.none],
            [shared.lagAlert, formatNumber(topic.lagAlertMessages)],
            [shared.created, <Time key="created" at={topic.createdAt} />],
          ]}
        />
      </Section>
      {owned && <Removal topic={topic} />}
    </>
  );
}
