import { expect, test } from '@jest/globals';
import { deleteGroup } from '../../shared/admin/groups/commands.ts';
import { lagCheckJob } from '../../shared/alerts/lag-check-job.ts';
import { listAlerts } from '../../shared/alerts/list.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { system } from '../../shared/model/principal.ts';
import { prometheusText } from '../../shared/monitoring/prometheus.ts';
import { groupBacklog } from '../../shared/monitoring/reports/backlog.ts';
import { statisticsJob } from '../../shared/monitoring/statistics/job.ts';
import { HOUR, MINUTE, operateShop } from '../support/operator.ts';
import { bodies, numbered } from '../support/shop.ts';

async function watchedShop(options) {
  const shop = await operateShop(options);
  return {
    ...shop,
    row: async () => groupBacklog(shop.world.process(), system, await requireGroup(shop.context, 'billing')),
    alerts: async () => (await listAlerts(shop.context, { limit: 10, kind: 'age' })).alerts.map(({ state }) => state),
    async after(ms) {
      await shop.world.advance(ms);
      for (const job of [statisticsJob, lagCheckJob]) await shop.run(job);
    },
  };
}

test.each([
  ['an unordered subscription', {}, {}],
  ['an ordered subscription', { ordered: true }, {}],
  ['a fair subscription with a filter', { fair: true, filter: { key: [{ exists: true }] } }, {}],
  ['a broadcast group', {}, { mode: 'broadcast' }],
])(
  'once the consumer of %s has died, expired messages leave its lag and end its alert',
  async (_, subscription, group) => {
    const shop = await watchedShop({ subscription, group: { ageAlertSeconds: 30, ...group } });
    await shop.publish(numbered(100, (n) => ({ key: `${n}`, expiresInSeconds: 100 })));
    for (let n = 0; n < 70; n++) await shop.pull({ max: 1 });
    await shop.after(MINUTE);
    expect(await shop.alerts()).toEqual(['firing']);
    await shop.after(MINUTE);
    expect(await shop.row()).toMatchObject({ lag: 0, expired: 100, consumedPerSecond: 0 });
    expect(await shop.alerts()).not.toContain('firing');
    const scraped = await prometheusText(shop.context, system, {});
    expect(scraped).toContain('headrace_group_expired_messages_total{group="billing",team=""} 100\n');
  },
);

test('the job stops at the first message that can be delivered, and takes no attempt from it', async () => {
  const shop = await watchedShop({ subscription: { maxAttempts: 1 } });
  await shop.publish([{ body: 'a', expiresInSeconds: 1 }, 'kept', { body: 'b', expiresInSeconds: 1 }]);
  await shop.after(MINUTE);
  expect(await shop.row()).toMatchObject({ lag: 2, expired: 1, inFlight: 0 });
  const messages = await shop.drain();
  expect([bodies(messages), messages[0].attempt]).toEqual([['kept'], 1]);
  await shop.after(MINUTE);
  expect(await shop.row()).toMatchObject({ lag: 0, expired: 2 });
});

test('the records of expired messages are deleted with their subscription', async () => {
  const shop = await watchedShop({});
  const records = () => shop.world.dynamodb.items('state').filter(({ pk }) => pk.S.startsWith('expired#'));
  await shop.publish(numbered(3, () => ({ expiresInSeconds: 1 })));
  await shop.after(MINUTE);
  expect(records()).toMatchObject([{ ttl: expect.anything() }]);
  await deleteGroup(shop.context, system, 'billing');
  for (let run = 0; run < 2; run++) {
    await shop.world.advance(HOUR);
    await shop.clean();
  }
  expect(records()).toEqual([]);
});
