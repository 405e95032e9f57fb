import { List, SimpleGrid, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { ReactNode } from 'react';
import type { Cron, CronMessage } from '../../../shared/contract/crons.ts';
import { api, useApi } from '../../kit/api.ts';
import { DurationField, MoreFields, TextField } from '../../kit/fields.tsx';
import { Form } from '../../kit/form.tsx';
import { language } from '../../kit/language.ts';
import { words } from '../../kit/strings.ts';
import { headersOf } from '../messages/send.tsx';
import { t as messageWords } from '../messages/strings.ts';
import { cronWords as t } from './cron-strings.ts';

const TYPING_MS = 300;
const TIME_ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];

interface Draft {
  readonly name: string;
  readonly cron: string;
  readonly timeZone: string;
  readonly message: CronMessage;
  /** A header on each line. */
  readonly headers: string;
}

/** As a clock in the cron's own time zone shows them. */
function NextRuns({ cron, timeZone }: Pick<Draft, 'cron' | 'timeZone'>): ReactNode {
  const [typedCron] = useDebouncedValue(cron, TYPING_MS);
  const [typedZone] = useDebouncedValue(timeZone, TYPING_MS);
  const { data } = useApi('previewCron', { cron: typedCron, timeZone: typedZone }, { enabled: typedCron !== '' });
  const format = (at: string): string =>
    new Date(at).toLocaleString(language, {
      timeZone: typedZone,
      dateStyle: 'full',
      timeStyle: 'long',
      hourCycle: 'h23',
    });
  return (
    <Stack gap={4} mih={130} role="status" aria-label={t.nextRuns}>
      <Text size="sm" fw={500}>
        {t.nextRuns}
      </Text>
      {data ? (
        <List size="sm">
          {data.nextRuns.map((at) => (
            <List.Item key={at}>{format(at)}</List.Item>
          ))}
        </List>
      ) : (
        <Text size="sm" c="dimmed">
          {t.noPreview}
        </Text>
      )}
    </Stack>
  );
}

function draftOf(cron: Cron | undefined): Draft {
  const { name = '', cron: expression = '', message = {} } = cron ?? {};
  const timeZone = cron?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const lines = Object.entries(message.headers ?? {}).map(([header, value]) => `${header}: ${value}`);
  return { name, cron: expression, timeZone, message, headers: lines.join('\n') };
}

/** Creates a cron, or with `cron` changes that one. */
export function CronForm({ topic, cron, close }: { topic: string; cron?: Cron; close: () => void }): ReactNode {
  const save = async ({ name, message: parts, ...draft }: Draft, changes: Partial<Draft>): Promise<void> => {
    const isBinary = parts.bodyBase64 !== undefined && !parts.body;
    const message = {
      ...parts,
      ...(isBinary ? { body: undefined } : { body: parts.body ?? '', bodyBase64: undefined }),
      headers: changes.headers === undefined ? parts.headers : headersOf(draft.headers),
    };
    const changed = changes.message || changes.headers !== undefined ? message : undefined;
    if (cron) await api.updateCron({ topic, name, cron: changes.cron, timeZone: changes.timeZone, message: changed });
    else await api.createCron({ topic, name, cron: draft.cron, timeZone: draft.timeZone, message });
    close();
  };
  return (
    <Form initial={draftOf(cron)} submitLabel={cron ? words.save : words.create} onCancel={close} onSubmit={save}>
      {({ cron: expression, timeZone, message }) => (
        <>
          {!cron && <TextField name="name" label={words.name} required data-autofocus />}
          <TextField name="cron" label={t.schedule} hint={t.scheduleHint} required />
          <TextField name="timeZone" label={t.timeZone} suggestions={TIME_ZONES} required />
          <NextRuns cron={expression} timeZone={timeZone} />
          <TextField
            name="message.body"
            label={messageWords.body}
            hint={message.bodyBase64 !== undefined && t.binaryKept}
            rows={3}
          />
          <MoreFields title={t.more}>
            <SimpleGrid cols={2}>
              <TextField name="message.key" label={messageWords.key} optional />
              <TextField name="message.tag" label={messageWords.tag} optional />
            </SimpleGrid>
            <DurationField name="message.expiresInSeconds" label={t.expiry} unit="minutes" />
            <TextField name="headers" label={messageWords.headers} hint={messageWords.headersHint} rows={3} />
          </MoreFields>
        </>
      )}
    </Form>
  );
}
