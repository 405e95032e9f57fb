import { deadLetterFilter } from '../../../shared/contract/dead-letters.ts';
import { groupParams } from '../../../shared/contract/fields.ts';
import { limits } from '../../../shared/contract/limits.ts';
import { pages } from '../../admin.ts';
import { command } from '../command.ts';
import { jsonLine, pluralize } from '../text.ts';

export const exportDeadLetters = command({
  usage: 'dead-letters export <group>',
  summary: "Print a group's dead letters as JSON Lines, which publish --json reads",
  examples: [
    'billing > dead-letters.jsonl',
    "headrace dead-letters export billing --search 'no price' | headrace publish archive --json",
  ],
  input: deadLetterFilter.extend(groupParams.shape),
  async run(filter, { admin, terminal, signal }): Promise<void> {
    let count = 0;
    for await (const { messages } of pages(admin.listDeadLetters, { ...filter, limit: limits.pageItems }, { signal })) {
      await terminal.write(messages.map((letter) => `${jsonLine(letter)}\n`).join(''));
      count += messages.length;
      terminal.progress(`${count} so far`);
    }
    await terminal.flush();
    terminal.note(`Exported ${pluralize(count, 'dead letter')}.`);
  },
});
