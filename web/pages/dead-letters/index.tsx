import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Group as ConsumerGroup } from '../../../shared/contract/groups.ts';
import { useApi } from '../../kit/api.ts';
import { GroupLink } from '../../kit/display.tsx';
import { AppliedFilter, activeFilters, SearchBox, useFilters } from '../../kit/filters.tsx';
import { Page } from '../../kit/page.tsx';
import { allOr, ChoiceFilter, NamePicker } from '../../kit/pickers.tsx';
import { Empty, Loaded } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { isValidRange, TimeRangeFilter } from '../../kit/time-range.tsx';
import { deadLettersPath } from '../messages/paths.ts';
import { t as messageWords } from '../messages/strings.ts';
import { Groups } from './groups.tsx';
import { DeadLetterList } from './list.tsx';
import { Reasons } from './reasons.tsx';
import { t } from './strings.ts';
import { Tasks } from './tasks.tsx';

const NO_FILTERS = { topic: '', reason: '', pattern: '', search: '', member: '', from: '', to: '', id: '' };

export default function DeadLettersPage(): ReactNode {
  const [{ group }] = useFilters({ group: '' });
  const described = useApi('getGroup', { group }, { enabled: group !== '' });
  return (
    <Page
      title={t.title}
      description={group ? <GroupLink name={group} /> : t.chooseGroup}
      actions={<NamePicker of="group" value={group} onChange={(name) => navigate(deadLettersPath(name))} />}
    >
      {group ? <Loaded query={described}>{(found) => <OfGroup key={group} {...found} />}</Loaded> : <Groups />}
    </Page>
  );
}

function OfGroup({ name: group, mode, subscriptions }: ConsumerGroup): ReactNode {
  const [filters, setFilters] = useFilters(NO_FILTERS);
  const given = activeFilters(filters);
  const { id, ...filter } = given;
  const filtered = Object.keys(given).length > 0;
  const isValid = isValidRange(filters);
  const counts = useApi('countDeadLetters', { group, ...filter }, { enabled: isValid });
  return (
    <>
      <Group align="end" gap="sm">
        <ChoiceFilter
          label={words.topic}
          options={allOr(subscriptions.map(({ topic }) => topic))}
          value={filters.topic}
          onChange={(topic) => setFilters({ topic })}
        />
        <TimeRangeFilter labels={t} value={filters} onChange={setFilters} />
        {(mode === 'broadcast' || filters.member) && (
          <SearchBox label={t.member} value={filters.member} onChange={(member) => setFilters({ member })} />
        )}
        <SearchBox label={t.search} value={filters.search} onChange={(search) => setFilters({ search })} />
        <AppliedFilter label={t.pattern} value={filters.pattern} onChange={(pattern) => setFilters({ pattern })} />
        <AppliedFilter label={t.reason} value={filters.reason} onChange={(reason) => setFilters({ reason })} />
        <AppliedFilter label={messageWords.id} value={filters.id} onChange={() => setFilters({ id: '' })} />
        {filtered && (
          <Button variant="default" onClick={() => setFilters(NO_FILTERS)}>
            {t.clearFilters}
          </Button>
        )}
      </Group>
      <Tasks group={group} />
      {isValid ? (
        <Loaded query={counts}>
          {(found) =>
            found.total === 0 && found.complete ? (
              <Empty title={filtered ? words.noMatch : t.none} />
            ) : (
              <>
                {!id && <Reasons group={group} filter={filter} counts={found} onChoose={setFilters} />}
                <DeadLetterList key={JSON.stringify(given)} group={group} filter={filter} id={id} />
              </>
            )
          }
        </Loaded>
      ) : (
        <Empty title={words.correctTimes} />
      )}
    </>
  );
}
