import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { limits } from '../../shared/contract/limits.ts';
import { dialog, faultAt, finishDialog, heading, openTab } from './support/controls.ts';
import { describeInBrowser, expectAccessible, HOSTILE, setUpPortal } from './support/portal.ts';
import { button, downloadBy, expectUncut, rowsOf, untilCount } from './support/reading.ts';

/** Long, and with nowhere to break. */
const FAILING = 'billing_reconciliation_worker';

/** Lets the page's next refresh come at once. The clock must be installed before the page sets its timers. */
async function withFastClock(page: Page) {
  await page.clock.install();
  await page.reload();
  return (ms = 11_000) => page.clock.fastForward(ms);
}

describeInBrowser('what the portal says of groups, and what its actions do', () => {
  const portal = setUpPortal({
    stores: [{ name: 'spare', kind: 'normal' }],
    settings: { maxPartitionBytes: 5_000_000 },
  });

  /** A topic and a group of one name. */
  async function subscribed(name: string, subscription = {}, messages = []) {
    const { admin } = portal;
    await admin.createTopic({ name, partitions: 1, team: name });
    await admin.createGroup({ name });
    await admin.subscribe({ group: name, topic: name, ...subscription });
    if (messages.length > 0) await admin.publish({ topic: name, messages });
  }
  const times = (count: number, extra = (_n: number) => ({})) =>
    Array.from({ length: count }, (_, n) => ({ body: `message ${n}`, ...extra(n) }));
  const receiptsOf = async (group: string) =>
    (await portal.admin.pull({ group, consumer: 'worker', max: 1000 })).messages.map(({ receipt }) => receipt);

  beforeAll(async () => {
    await subscribed(FAILING, { retryDelaySeconds: 600, lagAlertMessages: 5 }, times(12));
    const receipts = await receiptsOf(FAILING);
    await portal.admin.nack({ group: FAILING, receipts: receipts.slice(0, 10), reason: HOSTILE });
    await portal.admin.reject({ group: FAILING, receipts: receipts.slice(10), reason: 'Malformed' });
    await portal.admin.runJob({ job: 'lag-check' });
  });

  test('a failing group says so and why, links to its oldest message, and its times go on', async () => {
    const page = await portal.open('/');
    const later = await withFastClock(page);
    const row = rowsOf(page, 'Backlog').filter({ hasText: FAILING });
    for (const text of ['Failing', `Deliveries are failing: ${HOSTILE}`, '12 failed', '10 to retry', 'Dead letters: 2'])
      await row.getByText(text, { exact: true }).waitFor();
    await expectAccessible(page);
    await later(300_000);
    await rowsOf(page, 'Firing alerts')
      .getByText(/^[56] minutes ago$/)
      .first()
      .waitFor();

    const oldest = await row.getByRole('link', { name: /^\d+[sm]/ }).getAttribute('href');
    const alert = page.getByRole('link', { name: /^Unfinished messages: 10/ });
    expect(await alert.getAttribute('href')).toBe(oldest);
    await alert.click();
    await page.getByText('message 0').waitFor();
  });

  test('on a phone, Backlog and the positions are whole, and a partition has its age', async () => {
    const page = await portal.open('/', { viewport: { width: 360, height: 700 } });
    await expectUncut(page.getByRole('table', { name: 'Backlog' }));
    await rowsOf(page, 'Backlog').getByRole('link', { name: FAILING }).click();
    await expectUncut(page.getByRole('table', { name: FAILING }));
    await rowsOf(page, FAILING)
      .getByRole('link', { name: /^\d+[sm]/ })
      .waitFor();
  });

  test("an operate: key reaches its group, sees another's pause, and runs the waiting retries", async () => {
    const { key } = await portal.admin.createKey({ name: 'on-call', scopes: [`operate:${FAILING}`] });
    const page = await portal.open('/', { key });
    const later = await withFastClock(page);
    await page.getByRole('link', { name: FAILING }).waitFor();
    await page.getByRole('link', { name: 'Groups' }).click();
    await heading(page, 'Groups').waitFor();
    await page.getByRole('link', { name: FAILING }).click();
    await page.getByText(`Deliveries are failing: ${HOSTILE}`).waitFor();
    await expectAccessible(page);
    await portal.admin.pause({ group: FAILING });
    await later();
    await page.getByText('Delivery is paused').waitFor();
    await button(page, 'Resume').click();

    await button(page, 'Retries').click();
    await untilCount(rowsOf(page, 'Retries'), 10);
    await finishDialog(page, 'Retry all now');
    await page.getByText('Retries now due: 10').waitFor();
    expect(await receiptsOf(FAILING)).toHaveLength(10);
  });

  test('a key that fills the lookahead is named, with a link to the message that it waits for', async () => {
    await subscribed('hot', { ordered: true });
    for (let sent = 0; sent <= limits.orderedLookaheadMessages; sent += 1000)
      await portal.admin.publish({ topic: 'hot', messages: times(1000, () => ({ key: 'tenant-7' })) });
    await portal.admin.pull({ group: 'hot', consumer: 'worker', max: 1, leaseSeconds: 600 });
    const page = await portal.open('/?search=hot');
    await page.getByText('A key is blocked (hot)').waitFor();
    await rowsOf(page, 'Backlog').getByRole('link', { name: 'hot' }).click();
    await page.getByText('The key "tenant-7" holds up hot / 0.').waitFor();
    const link = page.getByRole('link', { name: 'Its first message is with a consumer.' });
    expect(await link.getAttribute('href')).toBe('/messages?topic=hot&tab=offset&partition=0&offset=0');
  });

  test('the count of dead letters follows a redrive that someone else starts', async () => {
    await subscribed('letters', {}, times(200));
    await portal.admin.reject({ group: 'letters', receipts: await receiptsOf('letters'), reason: 'Bad' });
    const page = await portal.open('/dead-letters?group=letters');
    const later = await withFastClock(page);
    const count = rowsOf(page, 'By reason').getByRole('cell', { name: /^\d+$/ });
    await count.getByText('200').waitFor();
    const { task } = await portal.admin.redrive({ group: 'letters', all: true, ratePerSecond: 2 });
    while ((await portal.admin.countDeadLetters({ group: 'letters' })).total === 200);
    await later();
    await count.getByText(/^1\d\d$/).waitFor();
    expect(await portal.admin.cancelTask({ group: 'letters', id: task.id })).toMatchObject({ total: 200 });
  });

  test('a card shows the delay and filters, and an emptied setting goes back to its default', async () => {
    const names = { group: 'tuned', topic: 'tuned' };
    const tuned = { delaySeconds: 90, maxAttempts: 9, tags: ['paid'], partitions: [0], handlerBatchSize: 20 };
    await subscribed('tuned', { ...tuned, pullBatchSize: 900, batchWindowSeconds: 30 });
    await portal.admin.updateGroup({ group: 'tuned', expectedMembers: 4, maxActiveMembers: 7 });
    await portal.admin.updateTopic({
      topic: 'tuned',
      maxPartitionBytes: 7,
      maxMessageBytes: 8,
      retentionSeconds: 3600,
    });
    const page = await portal.open('/groups/tuned');
    await page.getByText('Hold each message for: 1m 30s · Only these tags: paid · Only these partitions: 0').waitFor();
    async function empty(opener: string, ...labels: string[]) {
      await button(page, opener).click();
      for (const fold of await dialog(page).locator('summary').all()) await fold.click();
      for (const label of labels) await dialog(page).getByRole('spinbutton', { name: label }).fill('');
      await finishDialog(page, 'Save');
    }

    await empty('Settings', 'Hold each message for', 'Attempts in all', 'Messages in a pull', 'Wait for a full batch');
    const reset = { ...tuned, delaySeconds: 0, maxAttempts: 3, pullBatchSize: 200, batchWindowSeconds: 0 };
    expect(await portal.admin.getSubscription(names)).toMatchObject(reset);
    await empty('Edit', 'Alert below this many members', 'Most active members');
    expect(await portal.admin.getGroup({ group: 'tuned' })).toMatchObject({
      expectedMembers: 0,
      maxActiveMembers: null,
    });
    await page.getByRole('heading', { level: 3 }).getByRole('link').click();
    await page.getByRole('tab', { name: 'Partitions' }).waitFor();
    await empty('Edit', 'Keep messages for', 'Bytes kept', 'Largest message');
    const limits = { retentionSeconds: 604_800, maxPartitionBytes: 5_000_000, maxMessageBytes: 4 * 2 ** 20 };
    expect(await portal.admin.getTopic({ topic: 'tuned' })).toMatchObject(limits);
  });

  test('push settings without a target are refused, and with one they show in Settings', async () => {
    await portal.admin.createGroup({ name: 'hooks', mode: 'push' });
    const page = await portal.open('/groups/hooks');
    await button(page, 'Edit').click();
    await page.getByLabel('Calls at once').fill('37');
    await button(page, 'Save').click();
    expect(await faultAt(page, 'Target URL')).toContain('Give a URL');
    await page.getByLabel('Target URL').fill(`${portal.local.url}/hook`);
    await finishDialog(page, 'Save');
    await openTab(page, 'Settings');
    await page.getByRole('definition').getByText('37', { exact: true }).waitFor();
    await page.getByRole('definition').getByText('/hook').waitFor();
  });

  test('a seek previews what will come, and never a target that was changed meanwhile', async () => {
    await subscribed(
      'tagged',
      { tags: ['paid'] },
      times(100, (n) => ({ tag: n % 10 === 0 ? 'paid' : 'new' })),
    );
    await portal.admin.seek({ group: 'tagged', topic: 'tagged', to: 'latest' });
    const page = await portal.open('/groups/tagged');
    await button(page, 'Seek').click();
    await page.getByLabel('Move to').selectOption('latest');
    await page.route(
      '**/seek',
      (route) =>
        page
          .getByLabel('Move to')
          .selectOption('earliest')
          .then(() => route.continue()),
      { times: 1 },
    );
    await Promise.all([page.waitForResponse('**/seek'), button(page, 'Preview').click()]);
    await button(page, 'Preview').click({ trial: true });
    expect(await button(dialog(page), 'Seek').count()).toBe(0);

    await button(page, 'Preview').click();
    await dialog(page).getByRole('row', { name: '0 100 0 10 0' }).waitFor();
    await finishDialog(page, 'Seek');
    await page.getByText('Moved: 10 to deliver again').waitFor();
    expect(await receiptsOf('tagged')).toHaveLength(10);
  });

  test('a group with too many positions to list says so', async () => {
    await subscribed('wide');
    const json = { ...(await portal.admin.getLag({ group: 'wide' })), partitions: [], truncated: true };
    const page = await portal.open('/groups');
    await page.route('/v1/groups/wide/lag', (route) => route.fulfill({ json }));
    await page.getByRole('link', { name: 'wide', exact: true }).first().click();
    await page.getByText('too many positions to list').waitFor();
  });

  test('a drained partition names a subscription made meanwhile, and the refusal stays on show', async () => {
    const { admin } = portal;
    await admin.createTopic({ name: 'stock', partitions: 2 });
    await admin.publish({ topic: 'stock', messages: times(3, () => ({ partition: 1 })) });
    await admin.updatePartition({ topic: 'stock', partition: 1, state: 'readOnly' });
    const page = await portal.open('/topics/stock?tab=partitions');
    await page.getByText('Drained').waitFor();
    await button(page, 'Remove').click();
    await admin.createGroup({ name: 'screens', mode: 'broadcast' });
    await admin.subscribe({ group: 'screens', topic: 'stock', from: 'earliest' });
    await button(dialog(page), 'Remove').click();
    await page.getByText("3 kept for this broadcast group's first member").waitFor();
    await dialog(page).getByRole('alert').getByText('"screens"').waitFor();
  });

  test("the cost CSV sums to the estimate, and an empty report's has its header", async () => {
    const page = await portal.open('/reports?search=nothing-has-this-name');
    const csv = async () =>
      String(await downloadBy(button(page, 'Download CSV')))
        .trim()
        .split('\r\n');
    expect(await csv()).toEqual([expect.stringMatching(/^"topic","team",.*"advice","advisedPartitions"$/)]);
    const response = page.waitForResponse('**/reports/cost');
    await openTab(page, 'Cost');
    const { estimatedMonthlyUsd, teams } = await (await response).json();
    await page.getByRole('table', { name: 'By team' }).waitFor();
    const [header, ...rows] = await csv();
    expect(header).toMatch(/"estimatedMonthlyUsd","team","teamMonthlyUsd"$/);
    const column = (fromEnd: number) => rows.flatMap((row) => row.split(',').at(fromEnd) || []).map(Number);
    expect(column(-3).reduce((sum, usd) => sum + usd)).toBeCloseTo(estimatedMonthlyUsd, 2);
    expect(column(-1)).toEqual(teams.map((team) => team.estimatedMonthlyUsd));
  });

  test("a drain warns of a topic that cannot move, before and after, and another's change shows", async () => {
    await portal.admin.createTopic({ name: 'widest', partitions: 256, store: 'spare' });
    const page = await portal.open('/admin?tab=stores');
    const later = await withFastClock(page);
    const spare = rowsOf(page, 'Stores').filter({ hasText: 'spare' });
    await button(spare, 'Make read-only').click();
    await dialog(page).getByText('widest cannot move').waitFor();
    await finishDialog(page, 'Make read-only');
    await page.getByText('some topics lack partition numbers').waitFor();
    await spare.getByText('widest cannot move').waitFor();
    await portal.admin.updateStore({ store: 'spare', readOnly: false });
    await later();
    await spare.getByText('Writable', { exact: true }).waitFor();
  });
});
