import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeadLetter } from '../../../shared/contract/dead-letters.ts';
import type { FoundMessage } from '../../../shared/contract/search.ts';
import { useApi } from '../../kit/api.ts';
import { Facts, PageLink, Time, TopicLink } from '../../kit/display.tsx';
import { Section } from '../../kit/page.tsx';
import { Loaded } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { messagesPath } from './paths.ts';
import { States } from './states.tsx';
import { t } from './strings.ts';
import { Viewer } from './viewer.tsx';

type Fact = readonly [label: string, value: ReactNode];

/** `children` stand in place of the message's state in each group. */
export function MessageDetails(props: {
  message: FoundMessage | DeadLetter;
  facts?: Fact[];
  children?: ReactNode;
}): ReactNode {
  const { message, facts = [], children } = props;
  const {
    id,
    topic,
    partition,
    offset,
    publishedAt,
    deliverAt,
    key,
    tag,
    headers = {},
    original,
  }: FoundMessage = message;
  // A retry's id, and its state in each group, belong to the topic that it was published to.
  const source = original?.topic ?? topic;
  const place: Fact[] = deliverAt
    ? [[t.scheduledFor, <Time key="due" at={deliverAt} />]]
    : [
        [`${words.partition} / ${t.offset}`, `${partition} / ${offset}`],
        [t.published, <Time key="published" at={publishedAt} />],
      ];
  if (original) place.push([t.original, `${original.topic} ${original.partition} / ${original.offset}`]);
  // A dead letter's `expiresAt` is its own, and not its message's.
  const expiresAt = 'deadAt' in message ? message.messageExpiresAt : message.expiresAt;
  if (expiresAt) place.push([t.deliverBy, <Time key="expiry" at={expiresAt} />]);
  const link = <PageLink to={messagesPath(source, { tab: 'id', id })}>{id}</PageLink>;
  return (
    <Stack gap="lg">
      <Facts
        items={[
          ...facts,
          [t.id, link],
          [words.topic, <TopicLink key="topic" name={topic} />],
          ...place,
          [t.key, key],
          [t.tag, tag],
        ]}
      />
      {Object.keys(headers).length > 0 && (
        <Section title={t.headers}>
          <Facts items={Object.entries(headers)} />
        </Section>
      )}
      <Viewer message={message} />
      {children ?? <States topic={source} id={id} />}
    </Stack>
  );
}

export function FetchedMessage({ topic, id }: { topic: string; id: string }): ReactNode {
  const found = useApi('getMessage', { topic, id });
  return <Loaded query={found}>{(message) => <MessageDetails message={message} />}</Loaded>;
}
