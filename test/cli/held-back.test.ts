import { expect, test } from '@jest/globals';
import { limits } from '../../shared/contract/limits.ts';
import { useCli } from './harness.ts';

const setUp = useCli();

test('lag says which key fills a lookahead, in text that is safe for a terminal', async () => {
  const { ok, publish, admin, group, topic } = await setUp({ ordered: true });
  const batch = Array(1000).fill({ body: 'a', key: 'bell\u0007' });
  for (let sent = 0; sent <= limits.orderedLookaheadMessages; sent += batch.length) await publish(batch);
  await admin.pull({ group, consumer: 'worker', max: 1, leaseSeconds: 600 });
  expect((await admin.pull({ group, consumer: 'worker' })).heldBack).toEqual({
    limit: 'lookahead',
    topic,
    partition: 0,
  });
  expect(await ok(`lag ${group}`)).toContain(
    'partition 0 is full, with 16,000 unfinished messages of key "bell\\u0007". Offset 0 is with a consumer.',
  );
});

test('a consumer that stops when idle pulls again after a pull that ran out of time', async () => {
  const { ok, publish, relay, group, topic } = await setUp();
  await publish([{ body: 'found' }]);
  const answers = [{ messages: [], stale: [], subscriptions: [], heldBack: { limit: 'time', topic, partition: 0 } }];
  relay.intercept = ({ path }, pass) =>
    path.endsWith('/pull') && answers.length > 0 ? { status: 200, text: JSON.stringify(answers.pop()) } : pass();
  expect([await ok(`consume ${group} --until-idle`), answers]).toEqual([expect.stringContaining('found'), []]);
});

test('lag says when it lists only some positions', async () => {
  const { ok, relay, admin, group } = await setUp();
  const note = 'Only the positions with the most lag are listed.';
  expect(await ok(`lag ${group}`)).not.toContain(note);
  const text = JSON.stringify({ ...(await admin.getLag({ group })), partitions: [], truncated: true });
  relay.intercept = ({ path }, pass) => (path.endsWith('/lag') ? { status: 200, text } : pass());
  expect(await ok(`lag ${group}`)).toContain(note);
});
