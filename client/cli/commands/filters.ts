import type { FilterTrial } from '../../../shared/contract/filters.ts';
import { routeCommand } from '../route-command.ts';
import { pluralize } from '../text.ts';

function summaryOf({ matched, notJson, messages }: FilterTrial): string {
  if (messages.length === 0) return 'The filter is valid, but the topic has no messages to try it on.';
  const unread = notJson > 0 ? ` Bodies that are not JSON, and so match no condition on the body: ${notJson}.` : '';
  return `The filter matches ${matched} of ${pluralize(messages.length, 'recent message')}.${unread}`;
}

export const filterCommands = [
  routeCommand('tryFilter', {
    usage: 'topic try-filter <topic>',
    examples: [`orders --filter '{"body":{"region":["EU"]}}'`, 'orders --filter eu-orders.json --limit 20'],
    rows: { list: 'messages', columns: ['matches', 'id', 'key', 'tag', ['body', ({ bodyPreview }) => bodyPreview]] },
    say: summaryOf,
  }),
];
