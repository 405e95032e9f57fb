import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { GroupMode } from '../../../shared/contract/groups.ts';
import type { PartitionLag } from '../../../shared/contract/positions.ts';
import type { Subscription } from '../../../shared/contract/subscriptions.ts';
import { Age } from '../../catalog/health.tsx';
import { shared } from '../../catalog/strings.ts';
import { Status } from '../../kit/display.tsx';
import { formatNumber, NONE } from '../../kit/format.ts';
import { words } from '../../kit/strings.ts';
import { type Column, DataTable } from '../../kit/table.tsx';
import { Pause } from './pause.tsx';
import type { Rights } from './rights.ts';
import { t } from './strings.ts';
import { subscribing } from './subscription-strings.ts';

interface PositionsProps {
  readonly subscription: Subscription;
  readonly mode: GroupMode;
  /** The topic's partitions, and then its fail topic's. */
  readonly rows: readonly PartitionLag[];
  readonly rights: Rights;
}

const figures: Column<PartitionLag>[] = [
  { title: shared.lag, cell: ({ lag }) => <b>{formatNumber(lag)}</b>, numeric: true },
  { title: shared.oldest, cell: (row) => <Age of={row} />, numeric: true },
  { title: subscribing.position, cell: ({ position }) => position, numeric: true, secondary: true },
  { title: subscribing.end, cell: ({ endOffset }) => endOffset, numeric: true, secondary: true },
  { title: shared.inFlight, cell: ({ inFlight }) => formatNumber(inFlight), numeric: true, secondary: true },
  { title: t.retrying, cell: ({ retrying }) => formatNumber(retrying), numeric: true, secondary: true },
];

const holders: Record<GroupMode, Column<PartitionLag>[]> = {
  cluster: [{ title: subscribing.assignee, cell: ({ assignee }) => assignee ?? NONE, secondary: true }],
  broadcast: [{ title: subscribing.member, cell: ({ member }) => <span className="wrapped">{member ?? NONE}</span> }],
  push: [],
};

export function Positions({ subscription, mode, rows, rights }: PositionsProps): ReactNode {
  const { group, topic, pausedPartitions } = subscription;
  const name = (row: PartitionLag): ReactNode => (
    <Group gap={6}>
      <span>{row.topic === topic ? row.partition : subscribing.retries(row.partition)}</span>
      {row.paused && <Status tone="warning">{shared.paused}</Status>}
      {row.leasesFull && <Status tone="warning">{subscribing.leasesFull}</Status>}
      {row.rateLimited && <Status tone="warning">{subscribing.rateLimited}</Status>}
      {row.blocked > 0 && <Status tone="bad">{subscribing.blocked(formatNumber(row.blocked))}</Status>}
      {row.expired > 0 && <Status tone="bad">{subscribing.expired(formatNumber(row.expired))}</Status>}
      {row.skipped > 0 && <Status>{subscribing.skipped(formatNumber(row.skipped))}</Status>}
    </Group>
  );
  const pause = ({ partition }: PartitionLag): ReactNode => (
    <Pause target={{ group, topic, partition }} paused={pausedPartitions.includes(partition)} size="compact-xs" />
  );
  return (
    <DataTable
      label={topic}
      rows={rows}
      rowKey={(row) => `${row.topic} ${row.partition} ${row.member}`}
      pageRows={16}
      columns={[
        { title: words.partition, cell: name },
        ...figures,
        ...holders[mode],
        { cell: (row) => rights.operate && row.topic === topic && pause(row) },
      ]}
    />
  );
}
