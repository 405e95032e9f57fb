import { type ButtonProps, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DeadLetterRun, DeadLetterRunResult } from '../../../shared/contract/dead-letters.ts';
import { announce } from '../../kit/announce.tsx';
import { api } from '../../kit/api.ts';
import { DialogButton } from '../../kit/dialog.tsx';
import { Facts } from '../../kit/display.tsx';
import { NumberField, TextField } from '../../kit/fields.tsx';
import { Form } from '../../kit/form.tsx';
import { formatNumber, formatTime } from '../../kit/format.ts';
import { Loaded } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { t, verbs } from './strings.ts';

type Kind = keyof typeof verbs;
const KINDS: Kind[] = ['redrive', 'discard'];

interface RunProps {
  readonly group: string;
  readonly which: Omit<DeadLetterRun, 'dryRun' | 'ratePerSecond'>;
  readonly onDone?: () => void;
}

interface RunButtonsProps extends RunProps, Pick<ButtonProps, 'size'> {
  readonly label?: (verb: (typeof verbs)[Kind]) => string;
}

export function countText(count: number, complete: boolean): string {
  return complete ? formatNumber(count) : t.atLeast(formatNumber(count));
}

/** Redrive and Discard. Each first counts, in a dry run, what it would touch. */
export function RunButtons({ label = (verb) => verb.label, size, ...run }: RunButtonsProps): ReactNode {
  return KINDS.map((kind) => (
    <DialogButton key={kind} label={label(verbs[kind])} title={verbs[kind].question} size="md" button={{ size }}>
      {(close) => <Run {...run} kind={kind} close={close} />}
    </DialogButton>
  ));
}

function Run({ group, which, kind, close, onDone }: RunProps & { kind: Kind; close: () => void }): ReactNode {
  const dryRun = useQuery<DeadLetterRunResult>({
    queryKey: ['dryRun', kind, group, which],
    queryFn: ({ signal }) => api[kind]({ group, ...which, dryRun: true }, { signal }),
    staleTime: 'static',
    gcTime: 0,
  });
  const verb = verbs[kind];
  // A filter may match everything.
  const mustType = kind === 'discard' && !which.ids;
  const scope = [
    [words.group, group],
    [words.topic, which.topic],
    [t.reason, which.reason],
    [t.pattern, which.pattern],
    [t.search, which.search],
    [t.member, which.member],
    [t.from, which.from && formatTime(which.from)],
    [t.to, which.to && formatTime(which.to)],
  ] as const;
  const run = async (
    { ratePerSecond }: { typed: string; ratePerSecond?: number },
    _: unknown,
    key: string,
  ): Promise<void> => {
    const result = await api[kind]({ group, ...which, ratePerSecond, 'idempotency-key': key });
    const count = 'redriven' in result ? result.redriven : result.discarded;
    close();
    onDone?.();
    announce(result.task ? t.started : count > 0 ? verb.done(formatNumber(count)) : t.noneLeft);
  };
  return (
    <Loaded query={dryRun}>
      {({ matched, complete }) => (
        <Form
          initial={{ typed: '' }}
          submitLabel={verb.label}
          destructive={kind === 'discard'}
          ready={({ typed }) => (matched > 0 || !complete) && (!mustType || typed.trim() === group)}
          onCancel={close}
          onSubmit={run}
        >
          <Facts items={[[t.matched, countText(matched, complete)], ...scope.filter(([, value]) => value)]} />
          <Text size="sm">
            {verb.consequence} {!which.ids && t.laterOnes}
          </Text>
          {kind === 'redrive' && <NumberField name="ratePerSecond" label={t.rate} hint={t.rateHint} />}
          {mustType && <TextField name="typed" label={words.typeToConfirm(group)} />}
        </Form>
      )}
    </Loaded>
  );
}
