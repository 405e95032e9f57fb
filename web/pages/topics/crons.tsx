import { Code, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Cron } from '../../../shared/contract/crons.ts';
import { minutely } from '../../catalog/refresh.ts';
import { shared } from '../../catalog/strings.ts';
import { api, useList } from '../../kit/api.ts';
import { Confirm, DialogButton } from '../../kit/dialog.tsx';
import { PageLink, Status, Time } from '../../kit/display.tsx';
import { formatTime, NONE } from '../../kit/format.ts';
import { Empty } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { type Column, ListTable } from '../../kit/table.tsx';
import { messagesPath } from '../messages/paths.ts';
import { CronForm } from './cron-form.tsx';
import { cronWords as t } from './cron-strings.ts';

const button = { size: 'compact-sm' } as const;

function nameAndState({ name, declared, paused, failure, lastSkipped }: Cron): ReactNode {
  const notes = [
    failure?.detail,
    lastSkipped && t.skipped(formatTime(lastSkipped.from), formatTime(lastSkipped.before)),
  ];
  return (
    <>
      {name} {declared && <Status>{shared.declared}</Status>} {paused && <Status tone="warning">{t.paused}</Status>}{' '}
      {failure && <Status tone="bad">{t.failing}</Status>}
      {notes.filter(Boolean).map((note) => (
        <Text key={note} size="xs" c="dimmed" className="wrapped">
          {note}
        </Text>
      ))}
    </>
  );
}

function Actions({ cron }: { cron: Cron }): ReactNode {
  const { topic, name, paused, declared } = cron;
  return (
    <Group gap="xs" justify="end">
      <Confirm
        label={t.run}
        button={button}
        title={t.runQuestion(name)}
        consequence={t.runEffect}
        destructive={false}
        done={t.published}
        onConfirm={(idempotencyKey) => api.runCron({ topic, name, 'idempotency-key': idempotencyKey })}
      />
      <Confirm
        label={paused ? t.resume : t.pause}
        button={button}
        title={paused ? t.resumeQuestion(name) : t.pauseQuestion(name)}
        consequence={paused ? t.resumeEffect : t.pauseEffect}
        destructive={false}
        onConfirm={() => api.updateCron({ topic, name, paused: !paused })}
      />
      {!declared && (
        <>
          <DialogButton label={words.edit} title={t.edit(name)} button={button}>
            {(close) => <CronForm topic={topic} cron={cron} close={close} />}
          </DialogButton>
          <Confirm
            label={words.delete}
            button={button}
            title={t.deleteQuestion(name)}
            consequence={t.deleteEffect}
            onConfirm={() => api.deleteCron({ topic, name })}
          />
        </>
      )}
    </Group>
  );
}

const columns: Column<Cron>[] = [
  { title: words.name, cell: nameAndState },
  {
    title: t.schedule,
    cell: ({ cron, timeZone }) => (
      <>
        <Code>{cron}</Code> {timeZone}
      </>
    ),
    secondary: true,
  },
  { title: t.nextRun, cell: ({ nextRuns }) => <Time at={nextRuns[0]} /> },
  {
    title: t.lastRun,
    cell: ({ topic, lastRun }) =>
      lastRun ? (
        <PageLink to={messagesPath(topic, { tab: 'id', id: lastRun.messageId })}>
          <Time at={lastRun.tick} />
        </PageLink>
      ) : (
        NONE
      ),
    secondary: true,
  },
];

export function Crons({ topic, owned }: { topic: string; owned: boolean }): ReactNode {
  const list = useList('listCrons', { topic }, (page) => page.crons, minutely);
  return (
    <Stack>
      <Group justify="space-between">
        <Text size="sm">{t.about}</Text>
        {owned && <DialogButton label={t.create}>{(close) => <CronForm topic={topic} close={close} />}</DialogButton>}
      </Group>
      <ListTable
        label={t.crons}
        list={list}
        rowKey={({ name }) => name}
        empty={<Empty title={t.none} />}
        columns={[...columns, { cell: (cron) => owned && <Actions cron={cron} /> }]}
      />
    </Stack>
  );
}
