import { Anchor, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeadLetterCounts, DeadLetterFilter } from '../../../shared/contract/dead-letters.ts';
import { formatNumber, NONE } from '../../kit/format.ts';
import { Section } from '../../kit/page.tsx';
import { DataTable } from '../../kit/table.tsx';
import { countText, RunButtons } from './redrive-or-discard.tsx';
import { t } from './strings.ts';

interface ReasonsProps {
  readonly group: string;
  readonly filter: DeadLetterFilter;
  readonly counts: DeadLetterCounts;
  readonly onChoose: (filter: DeadLetterFilter) => void;
}

type Row = DeadLetterCounts['patterns'][number];

function filterOf({ pattern, reasons, example }: Row): DeadLetterFilter {
  return reasons > 1 ? { pattern } : { reason: example };
}

export function Reasons({ group, filter, counts, onChoose }: ReasonsProps): ReactNode {
  const filtered = Object.keys(filter).length > 0;
  const chooser = (row: Row): ReactNode => (
    <>
      <Anchor
        component="button"
        type="button"
        inherit
        ta="start"
        className="wrapped"
        onClick={() => onChoose(filterOf(row))}
      >
        {row.reasons > 1 ? row.pattern : row.example}
      </Anchor>
      {row.reasons > 1 && (
        <Text size="xs" c="dimmed" className="wrapped">
          {t.example(row.example)}
        </Text>
      )}
    </>
  );
  return (
    <Section
      title={t.byReason}
      description={t.total(countText(counts.total, counts.complete))}
      actions={
        <RunButtons
          group={group}
          which={filtered ? filter : { all: true }}
          label={(verb) => (filtered ? verb.matching : verb.all)}
        />
      }
    >
      <DataTable
        label={t.byReason}
        rows={counts.patterns}
        rowKey={({ pattern }) => pattern}
        columns={[
          { title: t.reason, cell: (row) => (row.example ? chooser(row) : NONE) },
          { title: t.count, cell: ({ count }) => formatNumber(count), numeric: true },
          {
            cell: (row) =>
              row.example && <RunButtons group={group} which={{ ...filter, ...filterOf(row) }} size="compact-xs" />,
          },
        ]}
      />
    </Section>
  );
}
