import { SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { HeadraceError, invalidField } from '../../../shared/contract/errors.ts';
import type { NewMessage, PublishResult } from '../../../shared/contract/messages.ts';
import type { Topic } from '../../../shared/contract/topics.ts';
import { announce } from '../../kit/announce.tsx';
import { api, owns, useMe } from '../../kit/api.ts';
import { DialogButton } from '../../kit/dialog.tsx';
import { DurationField, MoreFields, NumberField, TextField } from '../../kit/fields.tsx';
import { useFilters } from '../../kit/filters.tsx';
import { Form } from '../../kit/form.tsx';
import { NoPermission } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { messagesPath } from './paths.ts';
import { type BodyDraft, BodyFields, contentOf } from './send-body.tsx';
import { t } from './strings.ts';

interface Draft
  extends BodyDraft,
    Pick<NewMessage, 'key' | 'tag' | 'partition' | 'delaySeconds' | 'expiresInSeconds' | 'deduplicationId'> {
  readonly headers: string;
}

const BLANK: Draft = { body: '', headers: '' };

export function headersOf(lines: string): Record<string, string> | undefined {
  const headers = new Map<string, string>();
  for (const [index, line] of lines.split('\n').entries()) {
    if (!line.trim()) continue;
    const name = line.slice(0, Math.max(0, line.indexOf(':'))).trim();
    if (!name || headers.has(name)) throw invalidField('headers', t.badHeader(index + 1));
    headers.set(name, line.slice(line.indexOf(':') + 1).trim());
  }
  return headers.size > 0 ? Object.fromEntries(headers) : undefined;
}

/** The server names a field of the request's only message, such as `messages[0].bodyBase64`. */
function atDraftField(error: unknown): never {
  if (!(error instanceof HeadraceError && error.field)) throw error;
  const field = error.field.replace(/^messages\[0\]\.?/, '').replace('bodyBase64', 'body');
  throw new HeadraceError(error.code, error.message.replace(`${error.field}: `, ''), { field, rule: error.rule });
}

async function send(topic: Topic, draft: Draft, idempotencyKey: string): Promise<PublishResult> {
  const { key, tag, partition, delaySeconds, expiresInSeconds, deduplicationId, headers } = draft;
  const content = await contentOf(draft, topic.maxMessageBytes);
  const messages = [
    { ...content, key, tag, partition, delaySeconds, expiresInSeconds, deduplicationId, headers: headersOf(headers) },
  ];
  const request = { topic: topic.name, messages, 'idempotency-key': idempotencyKey };
  const { results } = await api.sendTestMessages(request).catch(atDraftField);
  return results[0] as PublishResult;
}

export function SendButton({ topic }: { topic: Topic }): ReactNode {
  const me = useMe();
  const [{ live }] = useFilters({ live: '' });
  const sendAndShow = async (draft: Draft, idempotencyKey: string): Promise<void> => {
    const { id, duplicate } = await send(topic, draft, idempotencyKey);
    if (duplicate) announce(t.duplicateOf(id), t.notStored);
    else announce(t.sent);
    // A live tail shows a new message by itself.
    if (!live) navigate(messagesPath(topic.name, { tab: 'id', id }));
  };
  if (topic.failTopicOf || !owns(me, topic)) return null;
  return (
    <DialogButton label={t.sendMessage} title={t.sendTo(topic.name)} button={{ variant: 'filled' }}>
      {(close) =>
        me.sendTool ? (
          <Form
            initial={BLANK}
            submitLabel={t.send}
            onCancel={close}
            onSubmit={(draft, _, idempotencyKey) => sendAndShow(draft, idempotencyKey).then(close)}
          >
            {(draft) => (
              <>
                <Text size="sm">{t.sendWarning}</Text>
                <BodyFields {...draft} />
                <SimpleGrid cols={2}>
                  <TextField name="key" label={t.key} optional />
                  <TextField name="tag" label={t.tag} optional />
                </SimpleGrid>
                <TextField name="deduplicationId" label={t.deduplicationId} hint={t.deduplicationIdHint} optional />
                <MoreFields title={t.moreToSend}>
                  <TextField name="headers" label={t.headers} hint={t.headersHint} rows={3} />
                  <NumberField name="partition" label={words.partition} />
                  <DurationField name="delaySeconds" label={t.delay} />
                  <DurationField name="expiresInSeconds" label={t.expiresAfter} hint={t.expiresAfterHint} />
                </MoreFields>
              </>
            )}
          </Form>
        ) : (
          <NoPermission>{t.sendToolOff}</NoPermission>
        )
      }
    </DialogButton>
  );
}
