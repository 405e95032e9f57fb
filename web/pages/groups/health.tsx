import { Alert, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { GroupLag, PartitionLag } from '../../../shared/contract/positions.ts';
import { Age, deadLetterCount, messagePath, stallText } from '../../catalog/health.tsx';
import { live } from '../../catalog/refresh.ts';
import { shared } from '../../catalog/strings.ts';
import { useApi } from '../../kit/api.ts';
import { Figures, PageLink } from '../../kit/display.tsx';
import { formatNumber, NONE } from '../../kit/format.ts';
import { Failure } from '../../kit/states.tsx';
import { deadLettersPath } from '../messages/paths.ts';
import { blockingMessages, t } from './strings.ts';

function BlockingKey({ topic, partition, lookaheadFull }: PartitionLag): ReactNode {
  if (!lookaheadFull) return null;
  const { key, offset, cause } = lookaheadFull;
  const place = `${topic} / ${partition}`;
  return (
    <div>
      {key === undefined ? t.someKeyBlocks(place) : t.keyBlocks(place, key)}{' '}
      <PageLink to={messagePath({ topic, partition, offset })}>{blockingMessages[cause]}</PageLink>
    </div>
  );
}

function LimitedKeys({ topic, partition, atKeyLimit }: PartitionLag): ReactNode {
  if (!atKeyLimit) return null;
  const { key, waiting } = atKeyLimit;
  return (
    <div>
      {t.atKeyLimit(`${topic} / ${partition}`, formatNumber(waiting))} {key !== undefined && t.busiestKey(key)}
    </div>
  );
}

/** A group's headline figures, and why it is not draining. */
export function Health({ group, lag }: { group: string; lag: GroupLag }): ReactNode {
  const { data: backlog, error, refetch } = useApi('getGroupBacklog', { group }, live);
  const stall = backlog?.stall;
  const full = lag.partitions.find(({ lookaheadFull }) => lookaheadFull);
  const limited = [...lag.partitions, ...lag.failPartitions].find(({ atKeyLimit }) => atKeyLimit);
  const deadLetters = backlog ? <PageLink to={deadLettersPath(group)}>{deadLetterCount(backlog)}</PageLink> : NONE;
  return (
    <Stack gap="sm">
      {error && <Failure error={error} onRetry={refetch} />}
      {(stall || full || limited) && (
        <Alert color={stall?.cause === 'failing' ? 'red' : 'yellow'} role="status" className="wrapped prose">
          {stall && <div>{stallText(stall)}</div>}
          {limited && <LimitedKeys {...limited} />}
          {full && <BlockingKey {...full} />}
        </Alert>
      )}
      <Figures
        items={[
          [shared.lag, formatNumber(lag.lag)],
          [shared.oldest, <Age key="age" of={lag} />],
          [shared.inFlight, formatNumber(lag.inFlight)],
          [t.failed, formatNumber(backlog?.failed)],
          [t.expired, formatNumber(backlog?.expired)],
          [t.retrying, formatNumber(lag.retrying)],
          [t.deadLetters, deadLetters],
        ]}
      />
    </Stack>
  );
}
