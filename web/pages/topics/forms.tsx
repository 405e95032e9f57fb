import { Alert, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { defaults, limits } from '../../../shared/contract/limits.ts';
import type { NewTopic, Topic } from '../../../shared/contract/topics.ts';
import { useTopicDefaults } from '../../catalog/defaults.ts';
import { OwnershipFields } from '../../catalog/ownership.tsx';
import { shared } from '../../catalog/strings.ts';
import { announce } from '../../kit/announce.tsx';
import { api, useApi, useMe } from '../../kit/api.ts';
import {
  CheckField,
  DurationField,
  ListField,
  MoreFields,
  NumberField,
  SelectField,
  TextField,
} from '../../kit/fields.tsx';
import { Form } from '../../kit/form.tsx';
import { words } from '../../kit/strings.ts';
import { t } from './strings.ts';

function suggestedPartitions(dailyMessages = 0): number {
  return Math.min(limits.partitions, Math.max(1, Math.ceil(dailyMessages / defaults.dailyMessagesPerPartition)));
}

/** Only an admin chooses a store. */
export function StoreField({ kind }: { kind: 'normal' | 'fail' }): ReactNode {
  const { admin } = useMe();
  const stores = useApi('listStores', {}, { enabled: admin }).data?.stores ?? [];
  const usable = stores.filter((store) => store.kind === kind && !store.readOnly).map(({ name }) => [name, name]);
  return (
    usable.length > 1 && (
      <SelectField name="store" label={t.storeForNew} options={{ '': shared.default, ...Object.fromEntries(usable) }} />
    )
  );
}

function LimitFields(): ReactNode {
  return (
    <>
      <CheckField name="keepUnconsumed" label={t.keepUnconsumed} hint={t.keepUnconsumedHint} />
      <CheckField name="autoGrow" label={t.autoGrow} hint={t.autoGrowHint} />
      <DurationField name="deduplicationWindowSeconds" label={t.deduplicationWindow} hint={t.deduplicationWindowHint} />
      <NumberField name="maxPartitionBytes" label={t.maxPartitionBytes} />
      <NumberField name="maxMessageBytes" label={t.maxMessageBytes} />
      <NumberField name="quotaBytes" label={t.quotaBytes} hint={t.quotaHint} placeholder={shared.none} nullable />
      <NumberField
        name="maxMessagesPerSecond"
        label={t.maxRate}
        hint={t.maxRateHint}
        placeholder={shared.none}
        nullable
      />
      <NumberField name="lagAlertMessages" label={shared.lagAlert} />
    </>
  );
}

export function CreateTopic({ onCancel }: { onCancel: () => void }): ReactNode {
  const quota = useMe().quotas?.topics;
  return (
    <Form<NewTopic>
      initial={{ name: '', keepUnconsumed: true }}
      defaults={useTopicDefaults()}
      submitLabel={words.create}
      onCancel={onCancel}
      onSubmit={async (values) => {
        const { name } = await api.createTopic({ ...values, store: values.store || undefined });
        navigate(`/topics/${name}`);
      }}
    >
      {({ expectedDailyMessages }) => (
        <>
          {quota && <Text size="sm">{shared.quota(quota.used, quota.limit)}</Text>}
          <TextField name="name" label={words.name} hint={shared.nameHint} required data-autofocus />
          <TextField name="description" label={shared.description} />
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            <NumberField name="expectedDailyMessages" label={t.expected} />
            <NumberField
              name="partitions"
              label={t.partitions}
              placeholder={`${suggestedPartitions(expectedDailyMessages)}`}
              hint={t.suggested(suggestedPartitions(expectedDailyMessages))}
            />
          </SimpleGrid>
          <DurationField name="retentionSeconds" label={t.retention} unit="days" />
          <CheckField name="open" label={t.open} />
          <MoreFields title={t.limits}>
            <LimitFields />
            <StoreField kind="normal" />
          </MoreFields>
          <MoreFields title={shared.ownersAndContacts}>
            <OwnershipFields />
          </MoreFields>
        </>
      )}
    </Form>
  );
}

interface EditProps {
  readonly topic: Topic;
  readonly close: () => void;
}

function saving({ topic, close }: EditProps): (values: Topic, changes: Partial<Topic>) => Promise<void> {
  return async (_, changes) => {
    await api.updateTopic({ ...changes, topic: topic.name });
    close();
    announce(words.saved);
  };
}

export function EditTopic({ topic, close }: EditProps): ReactNode {
  return (
    <Form
      initial={topic}
      defaults={useTopicDefaults()}
      submitLabel={words.save}
      onCancel={close}
      onSubmit={saving({ topic, close })}
    >
      <TextField name="description" label={shared.description} data-autofocus />
      <NumberField name="expectedDailyMessages" label={t.expected} />
      <DurationField name="retentionSeconds" label={t.retention} hint={t.retentionHint} />
      <MoreFields title={t.limits}>
        <LimitFields />
      </MoreFields>
      {!topic.failTopicOf && (
        <MoreFields title={shared.ownersAndContacts}>
          <OwnershipFields />
        </MoreFields>
      )}
    </Form>
  );
}

export function EditAccess({ topic, close }: EditProps): ReactNode {
  return (
    <Form initial={topic} submitLabel={words.save} onCancel={close} onSubmit={saving({ topic, close })}>
      {({ open, allowedGroups }) => {
        const cutOff = open ? [] : topic.subscribers.filter((group) => !allowedGroups.includes(group));
        return (
          <>
            <CheckField name="open" label={t.open} />
            <ListField name="allowedGroups" label={t.allowedGroups} disabled={open} />
            {cutOff.length > 0 && <Alert color="red">{t.cutsOff(cutOff.join(', '))}</Alert>}
          </>
        );
      }}
    </Form>
  );
}
