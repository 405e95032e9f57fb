import { Box, Button, Checkbox } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type DeadLetter, type DeadLetterFilter, deadLetterLimits } from '../../../shared/contract/dead-letters.ts';
import { useList } from '../../kit/api.ts';
import { Dialog } from '../../kit/dialog.tsx';
import { Time } from '../../kit/display.tsx';
import { useOpenItem } from '../../kit/filters.tsx';
import { formatNumber } from '../../kit/format.ts';
import { Section } from '../../kit/page.tsx';
import { Empty } from '../../kit/states.tsx';
import { words } from '../../kit/strings.ts';
import { type Column, ListTable } from '../../kit/table.tsx';
import { MessageDetails } from '../messages/details.tsx';
import { Clipped, Preview, ViewButton } from '../messages/list.tsx';
import { Trace } from '../messages/states.tsx';
import { t as messageWords } from '../messages/strings.ts';
import { ExportButton } from './export.tsx';
import { consumerText, ThrownError } from './last-attempt.tsx';
import { RunButtons } from './redrive-or-discard.tsx';
import { t } from './strings.ts';

function keyOf({ topic, id, member = '', deadAt }: DeadLetter): string {
  return [topic, id, member, deadAt].join('/');
}

export function DeadLetterList({
  group,
  filter,
  id,
}: {
  group: string;
  filter: DeadLetterFilter;
  id?: string;
}): ReactNode {
  const list = useList('listDeadLetters', { group, ...filter, id, limit: 50 }, (page) => page.messages);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [openKey, view, close] = useOpenItem('letter');
  const open = list.data?.rows.find((letter) => keyOf(letter) === openKey);
  // A broadcast group has a dead letter for each member that a message died for. They share an id, and are selected
  // together.
  const listed = [...new Set(list.data?.rows.map((letter) => letter.id))];
  const ids = listed.filter((each) => ticked.has(each));
  const selectable = listed.slice(0, deadLetterLimits.ids);
  const toggle = (letter: DeadLetter): void =>
    setTicked(new Set(ticked.has(letter.id) ? ids.filter((each) => each !== letter.id) : [...ids, letter.id]));
  const members: Column<DeadLetter>[] = [{ title: t.member, cell: ({ member }) => member }];
  return (
    <Section
      title={t.letters}
      actions={
        <>
          {ids.length > 0 && (
            <RunButtons
              group={group}
              which={{ ...filter, ids }}
              label={(verb) => verb.selected(formatNumber(ids.length))}
              onDone={() => setTicked(new Set())}
            />
          )}
          {listed.length > 0 && (
            <Button variant="default" onClick={() => setTicked(new Set(ids.length > 0 ? [] : selectable))}>
              {ids.length > 0 ? t.selectNone : t.selectFirst(formatNumber(selectable.length))}
            </Button>
          )}
          <ExportButton group={group} filter={{ ...filter, id }} />
        </>
      }
    >
      <ListTable
        label={t.letters}
        list={list}
        rowKey={keyOf}
        empty={<Empty title={words.noMatch} />}
        columns={[
          {
            title: t.select,
            cell: (letter) => (
              <Checkbox
                aria-label={t.selectOne(letter.id)}
                checked={ticked.has(letter.id)}
                onChange={() => toggle(letter)}
              />
            ),
          },
          { title: t.died, cell: ({ deadAt }) => <Time at={deadAt} relative />, secondary: true },
          { title: words.topic, cell: ({ topic }) => topic, secondary: true },
          ...(list.data?.rows[0]?.member === undefined ? [] : members),
          { title: messageWords.key, cell: ({ key }) => <Clipped text={key} /> },
          {
            title: t.reason,
            cell: ({ reason }) => (
              <Box miw={{ md: 240 }} className="wrapped">
                {reason}
              </Box>
            ),
          },
          { title: messageWords.body, cell: (letter) => <Preview content={letter} />, secondary: true },
          { cell: (letter) => <ViewButton onClick={() => view(keyOf(letter))} /> },
        ]}
      />
      <Dialog title={t.letter} size="xl" opened={open !== undefined} onClose={close}>
        {open && (
          <MessageDetails
            message={open}
            facts={[
              [t.reason, open.reason],
              [t.attempts, open.attempts],
              [t.consumer, open.consumer && consumerText(open.consumer)],
              [t.died, <Time key="died" at={open.deadAt} />],
              [t.expires, <Time key="expires" at={open.expiresAt} />],
            ]}
          >
            {open.error && <ThrownError error={open.error} />}
            <Trace group={group} topic={open.topic} id={open.id} />
          </MessageDetails>
        )}
      </Dialog>
    </Section>
  );
}
