import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Topic } from '../../../shared/contract/topics.ts';
import { History } from '../../catalog/history.tsx';
import { Keys } from '../../catalog/keys.tsx';
import { live } from '../../catalog/refresh.ts';
import { shared } from '../../catalog/strings.ts';
import { owns, useApi, useMe } from '../../kit/api.ts';
import { DialogButton } from '../../kit/dialog.tsx';
import { GroupLink, Status, TopicLink } from '../../kit/display.tsx';
import { Page, PageTabs } from '../../kit/page.tsx';
import { Loaded, NoPermission } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { cronWords } from './cron-strings.ts';
import { Crons } from './crons.tsx';
import { EditTopic } from './forms.tsx';
import { Overview } from './overview.tsx';
import { Partitions } from './partitions.tsx';
import { Producers } from './producers.tsx';
import { Scheduled } from './scheduled.tsx';
import { t } from './strings.ts';
import { Subscribers } from './subscribers.tsx';

function Summary({ topic: { description, declared, failTopicOf } }: { topic: Topic }): ReactNode {
  return (
    <>
      {declared && <Status>{shared.declared}</Status>} {description}{' '}
      {failTopicOf && (
        <>
          {t.failTopicOf} <GroupLink name={failTopicOf.group} /> / <TopicLink name={failTopicOf.topic} />
        </>
      )}
    </>
  );
}

function Tabs({ topic, owned }: { topic: Topic; owned: boolean }): ReactNode {
  const { name } = topic;
  const forOwners = (content: ReactNode): ReactNode =>
    owned ? content : <NoPermission>{shared.ownersOnly}</NoPermission>;
  const scheduled = {
    id: 'scheduled',
    title: t.scheduled,
    content: <Scheduled topic={name} owned={owned} retries={!!topic.failTopicOf} />,
  };
  const ordinary = [
    { id: 'subscribers', title: t.subscribers, content: <Subscribers topic={topic} owned={owned} /> },
    { id: 'producers', title: t.producers, content: <Producers topic={name} /> },
    scheduled,
    { id: 'crons', title: cronWords.crons, content: <Crons topic={name} owned={owned} /> },
    { id: 'keys', title: shared.keys, content: forOwners(<Keys kind="topic" name={name} />) },
  ];
  return (
    <PageTabs
      tabs={[
        { id: 'overview', title: shared.overview, content: <Overview topic={topic} owned={owned} /> },
        { id: 'partitions', title: t.partitions, content: <Partitions topic={topic} owned={owned} /> },
        ...(topic.failTopicOf ? [scheduled] : ordinary),
        { id: 'history', title: shared.history, content: forOwners(<History kind="topic" name={name} />) },
      ]}
    />
  );
}

export function TopicPage({ name }: { name: string }): ReactNode {
  const me = useMe();
  const query = useApi('getTopic', { topic: name }, live);
  const topic = query.data;
  // A fail topic belongs to its group's owners.
  const group = useApi('getGroup', { group: topic?.failTopicOf?.group ?? '' }, { enabled: !!topic?.failTopicOf });
  const owned = owns(me, group.data ?? topic ?? { owners: [] });
  const actions = topic && (
    <>
      <Button component={Link} href={`/messages?topic=${name}`} variant="default">
        {t.messages}
      </Button>
      {owned && !topic.declared && (
        <DialogButton label={words.edit}>{(close) => <EditTopic topic={topic} close={close} />}</DialogButton>
      )}
    </>
  );
  return (
    <Page title={name} description={topic && <Summary topic={topic} />} actions={actions}>
      <Loaded query={query}>{(loaded) => <Tabs topic={loaded} owned={owned} />}</Loaded>
    </Page>
  );
}
