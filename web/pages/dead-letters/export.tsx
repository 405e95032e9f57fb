import { Button } from '@mantine/core';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { pages } from '../../../client/index.ts';
import type { DeadLetterFilter } from '../../../shared/contract/dead-letters.ts';
import { limits } from '../../../shared/contract/limits.ts';
import { announce } from '../../kit/announce.tsx';
import { api } from '../../kit/api.ts';
import { download } from '../../kit/download.ts';
import { formatNumber } from '../../kit/format.ts';
import { t } from './strings.ts';

/** Downloads every matching dead letter as JSON Lines. A failed or stopped export saves nothing. */
export function ExportButton({
  group,
  filter,
}: {
  group: string;
  filter: DeadLetterFilter & { id?: string };
}): ReactNode {
  const [count, setCount] = useState<number>();
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);

  const run = async (): Promise<void> => {
    running.current = new AbortController();
    const { signal } = running.current;
    // The browser can keep a blob on disk, which it cannot do with text.
    const parts: Blob[] = [];
    let exported = 0;
    setCount(exported);
    try {
      const query = { group, ...filter, limit: limits.pageItems };
      for await (const { messages } of pages(api.listDeadLetters, query, { signal })) {
        parts.push(new Blob(messages.map((letter) => `${JSON.stringify(letter)}\n`)));
        exported += messages.length;
        setCount(exported);
      }
      download(`${group}-dead-letters.jsonl`, new Blob(parts));
      announce(t.exported(formatNumber(exported)));
    } catch (error) {
      if (!signal.aborted) announce((error as Error).message, t.exportFailed);
    } finally {
      setCount(undefined);
    }
  };

  const onClick = (clicks: number): void => {
    if (count === undefined) void run();
    // The second click of a double click must not stop what the first began.
    else if (clicks < 2) running.current?.abort();
  };
  return (
    <Button variant="default" onClick={({ detail }) => onClick(detail)}>
      {count === undefined ? t.export : t.stopExport(formatNumber(count))}
    </Button>
  );
}
