import { Fieldset, SimpleGrid, Stack } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { invalidField } from '../../../shared/contract/errors.ts';
import type { Subscription, SubscriptionSettings } from '../../../shared/contract/subscriptions.ts';
import { useSubscriptionDefaults } from '../../catalog/defaults.ts';
import { ContactFields } from '../../catalog/ownership.tsx';
import { shared } from '../../catalog/strings.ts';
import { announce } from '../../kit/announce.tsx';
import { api, useApi } from '../../kit/api.ts';
import {
  CheckField,
  DurationField,
  ListField,
  MoreFields,
  NumberField,
  SelectField,
  TextField,
  TimeField,
} from '../../kit/fields.tsx';
import { Form } from '../../kit/form.tsx';
import { words } from '../../kit/strings.ts';
import { FilterField, filterOf, filterText } from './filter-field.tsx';
import { subscribing as t } from './subscription-strings.ts';

/** The partitions and the filter are as they were typed. */
type Settings = Partial<Omit<SubscriptionSettings, 'partitions' | 'filter'>> & {
  partitions?: string[];
  filter?: string;
};
type Draft = Settings & { topic: string; start: 'latest' | 'earliest' | 'time'; from?: string; ordered: boolean };

function partitionsOf(typed: string[] | undefined): number[] | null | undefined {
  if (typed?.some((each) => !/^\d+$/.test(each))) throw invalidField('partitions', t.partitionNumbers);
  return typed?.length === 0 ? null : typed?.map(Number);
}

function SettingFields({ topic, ordered }: { topic: string; ordered: boolean }): ReactNode {
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField name="maxAttempts" label={t.maxAttempts} />
        <DurationField name="retryDelaySeconds" label={t.retryDelay} hint={t.retryDelayHint} />
      </SimpleGrid>
      <MoreFields title={t.filters}>
        <ListField name="tags" label={t.tags} />
        <FilterField topic={topic} />
        <ListField name="partitions" label={t.partitions} />
        <DurationField name="delaySeconds" label={t.delay} />
      </MoreFields>
      <MoreFields title={t.keys}>
        <CheckField name="fair" label={t.fair} hint={t.fairHint} />
        <NumberField
          name="maxInFlightPerKey"
          label={t.maxInFlightPerKey}
          hint={t.maxInFlightPerKeyHint}
          placeholder={t.noKeyLimit}
          nullable
        />
      </MoreFields>
      <MoreFields title={t.priorityAndRate}>
        <NumberField name="priority" label={t.priority} hint={t.priorityHint} />
        <NumberField
          name="maxMessagesPerSecond"
          label={t.maxRate}
          hint={t.maxRateHint}
          placeholder={shared.none}
          nullable
        />
      </MoreFields>
      <MoreFields title={t.deadLetters}>
        <DurationField name="deadLetterRetentionSeconds" label={t.deadLetterRetention} unit="days" />
        {ordered && <CheckField name="blockOnDeadLetter" label={t.block} hint={t.blockHint} />}
      </MoreFields>
      <MoreFields title={t.consumers}>
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NumberField name="concurrency" label={t.concurrency} />
          <NumberField name="handlerBatchSize" label={t.handlerBatchSize} />
          <NumberField name="pullBatchSize" label={t.pullBatchSize} />
          <NumberField name="batchWindowSeconds" label={t.batchWindow} hint={t.batchWindowHint} />
          <NumberField name="idleWaitSeconds" label={t.idleWait} />
          <NumberField name="handlerTimeoutSeconds" label={t.handlerTimeout} hint={t.handlerTimeoutHint} />
        </SimpleGrid>
      </MoreFields>
      <MoreFields title={shared.alerts}>
        <NumberField name="lagAlertMessages" label={shared.lagAlert} placeholder={t.topicsOwn} nullable />
        <ContactFields />
      </MoreFields>
    </>
  );
}

function TopicField({ typed }: { typed: string }): ReactNode {
  const [search] = useDebouncedValue(typed, 250);
  const found = useApi('listTopics', { search: search || undefined, limit: 20 }).data?.topics ?? [];
  return (
    <TextField name="topic" label={words.topic} suggestions={found.map(({ name }) => name)} required data-autofocus />
  );
}

export function Subscribe({ group, close }: { group: string; close: () => void }): ReactNode {
  const subscribe = async ({ start, from, partitions, blockOnDeadLetter, ...values }: Draft): Promise<void> => {
    const blocks = values.ordered && blockOnDeadLetter;
    await api.subscribe({
      ...values,
      group,
      from: start === 'time' ? from : start,
      partitions: partitionsOf(partitions),
      filter: filterOf(values.filter),
      blockOnDeadLetter: blocks,
    });
    close();
  };
  return (
    <Form<Draft>
      initial={{ topic: '', start: 'latest', ordered: false }}
      defaults={useSubscriptionDefaults()}
      submitLabel={t.subscribe}
      onCancel={close}
      onSubmit={subscribe}
    >
      {({ topic, start, ordered }) => (
        <>
          <TopicField typed={topic} />
          <SelectField name="start" label={t.from} options={{ latest: t.latest, earliest: t.earliest, time: t.time }} />
          {start === 'time' && <TimeField name="from" label={words.time} required />}
          <CheckField name="ordered" label={t.ordered} hint={t.orderedHint} />
          <SettingFields topic={topic} ordered={ordered} />
        </>
      )}
    </Form>
  );
}

interface EditProps {
  readonly subscription: Subscription;
  /** Otherwise the settings are only shown. */
  readonly changeable: boolean;
  readonly close: () => void;
}

export function EditSubscription({ subscription, changeable, close }: EditProps): ReactNode {
  const { group, topic } = subscription;
  const defaults = useSubscriptionDefaults();
  const save = async (values: Settings, changes: Settings): Promise<void> => {
    const { concurrency = defaults.concurrency, handlerBatchSize = defaults.handlerBatchSize } = values;
    // As for a new subscription, the default grows to fill every handler.
    const pullBatchSize =
      changes.pullBatchSize &&
      (values.pullBatchSize ?? Math.max(defaults.pullBatchSize, concurrency * handlerBatchSize));
    await api.updateSubscription({
      ...changes,
      group,
      topic,
      pullBatchSize,
      partitions: partitionsOf(changes.partitions),
      filter: filterOf(changes.filter),
    });
    close();
    announce(words.saved);
  };
  const initial = {
    ...subscription,
    partitions: subscription.partitions?.map(String),
    filter: filterText(subscription.filter),
  };
  return (
    <Form<Settings>
      initial={initial}
      defaults={defaults}
      submitLabel={words.save}
      ready={() => changeable}
      onCancel={close}
      onSubmit={save}
    >
      <Fieldset variant="unstyled" disabled={!changeable}>
        <Stack>
          <SettingFields topic={topic} ordered={subscription.ordered} />
        </Stack>
      </Fieldset>
    </Form>
  );
}
