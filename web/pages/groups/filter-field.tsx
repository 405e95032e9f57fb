import { Button, Group, Stack, Text, Textarea } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { invalidField } from '../../../shared/contract/errors.ts';
import type { FilterPattern } from '../../../shared/contract/filter-pattern.ts';
import type { FilterTrial } from '../../../shared/contract/filters.ts';
import { api } from '../../kit/api.ts';
import { Status } from '../../kit/display.tsx';
import { useField } from '../../kit/form.tsx';
import { formatNumber } from '../../kit/format.ts';
import { Failure } from '../../kit/states.tsx';
import { filtering as t } from './filter-strings.ts';

const EXAMPLE = '{ "body": { "region": ["EU"], "total": [{ "numeric": [">", 100] }] } }';
/** Of the messages that match, and of those that do not. */
const SHOWN_MESSAGES = 3;

/** The `filter` of a request, from the text that was typed. Undefined if the field was not touched. */
export function filterOf(typed: string | undefined): FilterPattern | null | undefined {
  if (typed === undefined) return undefined;
  try {
    return typed.trim() ? JSON.parse(typed) : null;
  } catch {
    throw invalidField('filter', t.notJson);
  }
}

export function filterText(filter: FilterPattern | null): string {
  return filter ? JSON.stringify(filter, null, 2) : '';
}

function Trial({ matched, notJson, messages }: FilterTrial): ReactNode {
  if (messages.length === 0) return <Text size="sm">{t.noMessages}</Text>;
  const shown = [true, false].flatMap((wanted) =>
    messages.filter(({ matches }) => matches === wanted).slice(0, SHOWN_MESSAGES),
  );
  return (
    <Stack gap={4}>
      <Text size="sm">
        {t.matched(formatNumber(matched), formatNumber(messages.length))}{' '}
        {notJson > 0 && t.unreadable(formatNumber(notJson))}
      </Text>
      {shown.map(({ id, key, tag, bodyPreview, matches }) => (
        <Group key={id} gap="xs" wrap="nowrap" align="start">
          <Status tone={matches ? 'good' : undefined}>{matches ? t.matches : t.skipped}</Status>
          <Text size="xs" ff="monospace" className="wrapped" flex={1} miw={0}>
            {[key, tag, bodyPreview].filter(Boolean).join(' · ')}
          </Text>
        </Group>
      ))}
    </Stack>
  );
}

/** Its value is the text as it was typed. */
export function FilterField({ topic }: { topic: string }): ReactNode {
  const [text = '', set, error] = useField<string>('filter');
  const trial = useMutation({
    mutationFn: async (tried: { topic: string; text: string }) =>
      api.tryFilter({ topic: tried.topic, filter: filterOf(tried.text) as FilterPattern }),
  });
  const current = trial.variables?.topic === topic && trial.variables.text === text ? trial : undefined;
  return (
    <Stack gap="xs">
      <Textarea
        label={t.filter}
        description={t.hint}
        placeholder={EXAMPLE}
        error={error}
        rows={5}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
        value={text}
        onChange={({ target }) => set(target.value)}
      />
      <Group>
        <Button
          variant="default"
          size="xs"
          disabled={!topic || !text.trim()}
          loading={current?.isPending}
          onClick={() => trial.mutate({ topic, text })}
        >
          {t.tryIt}
        </Button>
      </Group>
      <div aria-live="polite">
        {current?.data && <Trial {...current.data} />}
        {current?.error && <Failure error={current.error} />}
      </div>
    </Stack>
  );
}
