import { Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { JobStatus } from '../../../shared/contract/jobs.ts';
import { fieldName } from '../../catalog/audit-names.ts';
import { announce } from '../../kit/announce.tsx';
import { api, useAction, useApi } from '../../kit/api.ts';
import { Status, Time } from '../../kit/display.tsx';
import { formatDuration, formatNumber, NONE } from '../../kit/format.ts';
import { language, translated } from '../../kit/language.ts';
import { Section } from '../../kit/page.tsx';
import { Loaded } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { DataTable } from '../../kit/table.tsx';
import { SMALL, titles } from './strings.ts';

const REFRESH_SECONDS = 10;

const t = translated({
  about: [
    'A run holds its job’s lease, so that one runs at a time. Every job is safe to run now.',
    '每次运行都持有该任务的租约，因此同一时间只有一个在运行。所有任务都可以随时手动运行。',
  ],
  every: ['Every', '周期'],
  lease: ['Lease', '租约'],
  free: ['Free', '空闲'],
  until: ['until', '截至'],
  lastRun: ['Last run', '上次运行'],
  running: ['Running', '运行中'],
  never: ['Not run yet', '尚未运行'],
  failed: ['Failed', '失败'],
  unfinished: ['To be continued', '待继续'],
  succeeded: ['Succeeded', '成功'],
  runNow: ['Run now', '立即运行'],
  finished: [(job: string) => `${job} has run`, (job: string) => `${job} 已运行完毕`],
  started: [(job: string) => `${job} has started`, (job: string) => `${job} 已开始运行`],
  alreadyRunning: [(job: string) => `${job} is already running`, (job: string) => `${job} 已在运行中`],
});

/** The API describes each job in English. */
const IN_CHINESE: Partial<Record<string, string>> = {
  timers: '运行周期计划，并为无人拉取的主题投递到期的定时消息和重试。',
  'member-expiry': '将失联成员移出消费组，并清除早已离开的成员。同时运行周期计划。',
  rebalancer: '将各消费组的分区均匀分配给成员。',
  tasks: '继续执行耗时较长的工作，例如大批量重新投递。',
  push: '唤醒有待处理消息的推送消费组。',
  cleaner: '执行保留策略，并清理删除操作和失败写入的残留。',
  statistics: '为报表采样速率与消息量。',
  'lag-check': '触发和解除积压、消息等待时长与死信告警。',
  'member-check': '查找没有在线成员的订阅，并对成员不足的消费组告警。',
  'capacity-check': '将写入迁出只读存储，并为开启自动扩容的主题扩容。',
  'consistency-check': '查找孤立或不一致的目录项、游标和分区头。',
};

function Note({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed">
      {children}
    </Text>
  );
}

function nameOf({ name, description }: JobStatus): ReactNode {
  return (
    <>
      {name}
      <Note>{(language === 'zh-CN' && IN_CHINESE[name]) || description}</Note>
    </>
  );
}

function stateOf({ running, lastRun, unfinished }: JobStatus): ReactNode {
  if (running) return <Status tone="info">{t.running}</Status>;
  if (!lastRun) return <Status>{t.never}</Status>;
  if (lastRun.error === undefined) {
    return <Status tone={unfinished ? 'warning' : 'good'}>{unfinished ? t.unfinished : t.succeeded}</Status>;
  }
  return (
    <>
      <Status tone="bad">{t.failed}</Status>
      <Note>{lastRun.error}</Note>
    </>
  );
}

function leaseOf({ running }: JobStatus): ReactNode {
  if (!running) return t.free;
  return (
    <>
      {running.holder}
      <Note>
        {t.until} <Time at={running.leaseExpiresAt} />
      </Note>
    </>
  );
}

function lastRunOf({ lastRun }: JobStatus): ReactNode {
  if (!lastRun) return NONE;
  const took = `${formatNumber(Date.parse(lastRun.endedAt) - Date.parse(lastRun.startedAt))} ms`;
  const counts = Object.entries(lastRun.result).map(([what, count]) => `${fieldName([what])}: ${formatNumber(count)}`);
  return (
    <>
      <Time at={lastRun.endedAt} relative />
      <Note>{[took, ...counts].join(' · ')}</Note>
    </>
  );
}

function RunNow({ job }: { job: string }): ReactNode {
  const run = useAction(async () => {
    const { outcome, lastRun } = await api.runJob({ job });
    announce(outcome === 'finished' && lastRun?.error ? new Error(lastRun.error) : t[outcome](job));
  });
  const start = (): void => run.mutate(undefined, { onError: (error) => announce(error) });
  return (
    <Button {...SMALL} variant="default" loading={run.isPending} onClick={start}>
      {t.runNow}
    </Button>
  );
}

export function Jobs(): ReactNode {
  return (
    <Section title={titles.jobs} description={t.about}>
      <Loaded query={useApi('listJobs', {}, { refreshSeconds: REFRESH_SECONDS })}>
        {({ jobs }) => (
          <DataTable
            label={titles.jobs}
            rows={jobs}
            rowKey={({ name }) => name}
            columns={[
              { title: words.name, cell: nameOf },
              { title: t.every, cell: ({ everyMinutes }) => formatDuration(everyMinutes * 60), secondary: true },
              { title: words.state, cell: stateOf },
              { title: t.lease, cell: leaseOf, secondary: true },
              { title: t.lastRun, cell: lastRunOf, secondary: true },
              { cell: ({ name }) => <RunNow job={name} /> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
