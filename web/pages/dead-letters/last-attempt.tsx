import { Code } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ErrorDetails, FailedConsumer } from '../../../shared/contract/error-details.ts';
import { Facts } from '../../kit/display.tsx';
import { Section } from '../../kit/page.tsx';
import { t } from './strings.ts';

export function consumerText({ name, application, version, client }: FailedConsumer): string {
  const labels = [[application, version].filter(Boolean).join(' '), client].filter(Boolean);
  return labels.length > 0 ? `${name} (${labels.join(', ')})` : name;
}

/** What the last attempt threw. */
export function ThrownError({ error: { type, message, stack, causes = [] } }: { error: ErrorDetails }): ReactNode {
  const behind = causes.map(
    (cause, index) => [t.cause(index + 1), [cause.type, cause.message].filter(Boolean).join(': ')] as const,
  );
  return (
    <Section title={t.error}>
      <Facts items={[[t.errorType, type], [t.errorMessage, message], ...behind]} />
      {stack && (
        <Code block mah={320} tabIndex={0} role="group" aria-label={t.stack} className="wrapped">
          {stack}
        </Code>
      )}
    </Section>
  );
}
