import { beforeAll, expect, test } from '@jest/globals';
import { connect } from '../../client/index.ts';
import { describeInBrowser, expectAccessible, HOSTILE, setUpPortal } from './support/portal.ts';
import { button, downloadBy, expectFitsPhone, rowsOf, untilCount } from './support/reading.ts';

const OWNER = 'owner@example.com';

describeInBrowser('reports, the audit log and the admin pages', () => {
  const portal = setUpPortal({ stores: [{ name: 'spare', kind: 'normal' }] });

  beforeAll(async () => {
    const { admin, local } = portal;
    const { key } = await admin.createKey({ name: HOSTILE, scopes: ['admin'] });
    const other = connect({ url: local.url, key }).admin;
    await other.createTopic({ name: 'orders', partitions: 3, store: 'spare', owners: [OWNER] });
    await other.updateTopic({ topic: 'orders', team: HOSTILE });
    await admin.createGroup({ name: 'billing' });
    await admin.subscribe({ group: 'billing', topic: 'orders' });
    await admin.publish({ topic: 'orders', messages: [{ body: 'one' }] });
    await admin.pull({ group: 'billing', consumer: HOSTILE });
  });

  test('reports link advice to its action, and their CSV carries no formula', async () => {
    const page = await portal.open('/reports');
    const advice = page.getByRole('link', { name: 'Shrink to 1' });
    expect(await advice.getAttribute('href')).toBe('/topics/orders?tab=partitions');
    await page.getByRole('cell', { name: HOSTILE }).waitFor();
    await expectAccessible(page);
    const [header, row] = String(await downloadBy(button(page, 'Download CSV'))).split('\r\n');
    expect(header).toContain('"advisedPartitions"');
    expect(row).toContain(`"orders","'=1+1`);

    await page.getByRole('tab', { name: 'Partitions' }).click();
    await untilCount(rowsOf(page, 'Partitions'), 3);
    await page.getByRole('tab', { name: 'Stores' }).click();
    await page.getByRole('cell', { name: 'spare' }).waitFor();
    await page.getByRole('tab', { name: 'Cost' }).click();
    await page.getByRole('cell', { name: HOSTILE }).waitFor();
    await expectAccessible(page);
  });

  test("the audit log shows who changed what, and an owner only their own topic's part", async () => {
    const page = await portal.open('/audit?kind=topic&entity=orders&actor=ONERROR');
    await button(rowsOf(page, 'Audit log').filter({ hasText: 'Changed the topic' }), 'Details').click();
    await page.getByRole('dialog').getByText(`key:${HOSTILE}`).waitFor();
    await page.getByRole('dialog').getByRole('cell', { name: HOSTILE, exact: true }).waitFor();
    await expectAccessible(page);

    const owner = await portal.open('/audit?kind=topic&entity=orders', { user: OWNER });
    await owner.getByText('Changed the topic').waitFor();
    await owner.goto('/audit');
    await owner.getByText('Nothing here yet').waitFor();
    await owner.goto('/admin');
    await owner.getByText('Only an admin may see this page.').waitFor();
  });

  test('an admin runs a job, checks consistency, issues and revokes a key, and drains a store', async () => {
    const page = await portal.open('/admin?tab=jobs', { viewport: { width: 1280, height: 900 } });
    const dialog = page.getByRole('dialog');
    const open = (name: string) => page.getByRole('tab', { name }).click();
    const job = rowsOf(page, 'Jobs').filter({ hasText: 'statistics' });
    await button(job, 'Run now').click();
    await job.getByText('Succeeded').waitFor();
    await job.getByText(/Oldest message, in seconds: \d/).waitFor();
    await expectAccessible(page);

    await open('Consistency');
    await button(page, 'Check now').click();
    await page.getByText('Nothing is wrong').waitFor();
    await button(page, 'Run the demonstration').click();
    await page.getByText('Sample data, not this queue').waitFor();
    await page.getByText('after the repair: 0').waitFor();
    await expectAccessible(page);

    await open('Keys');
    await rowsOf(page, 'Keys').getByText(HOSTILE, { exact: true }).waitFor();
    await button(page, 'Issue key').click();
    await dialog.getByLabel('Name').fill('dashboards');
    await dialog.getByLabel('Scopes').fill('monitor');
    await page.keyboard.press('Enter');
    await button(dialog, 'Issue key').click();
    const key = await dialog.locator('pre').innerText();
    expect(await connect({ url: portal.local.url, key }).admin.getMe()).toMatchObject({ scopes: ['monitor'] });
    await button(dialog, 'Done').click();
    const issued = rowsOf(page, 'Keys').filter({ hasText: 'dashboards' });
    await button(issued, 'Revoke').click();
    await button(dialog, 'Revoke').click();
    await untilCount(issued, 0);

    await open('Rebalances');
    await page.getByRole('cell', { name: HOSTILE }).waitFor();
    await open('Functions');
    await rowsOf(page, 'Functions').filter({ hasText: 'publish' }).waitFor();
    await open('Settings');
    await page.getByRole('searchbox').fill('limits.batchMessages');
    await untilCount(rowsOf(page, 'Settings'), 1);

    await open('Stores');
    const spare = rowsOf(page, 'Stores').filter({ hasText: 'spare' });
    await button(spare, 'Verify').click();
    await untilCount(dialog.getByText('Passed'), 5);
    await page.keyboard.press('Escape');
    await button(spare, 'Make read-only').click();
    await button(dialog, 'Make read-only').click();
    await button(spare, 'Make writable').waitFor();
    await spare.getByRole('link').click();
    await untilCount(rowsOf(page, 'Partitions').filter({ hasText: 'Read-only' }), 3);

    await expectFitsPhone(rowsOf(page, 'Partitions'));
  });

  test('sync shows its diff, withdraws it on an edit, and applies only what was confirmed', async () => {
    const page = await portal.open('/admin?tab=sync');
    const exported = String(await downloadBy(button(page, 'Download')));
    const upload = (text: string) =>
      page
        .getByLabel('File', { exact: true })
        .setInputFiles({ name: 'q.yaml', mimeType: '', buffer: Buffer.from(text) });
    await upload(exported);
    await button(page, 'Show changes').click();
    await page.getByText('Nothing to change').waitFor();
    await button(page, 'Remove the file').click();
    await page.getByText('Nothing to change').waitFor({ state: 'detached' });

    await page.getByLabel('Or paste it').fill('version: 1\ntopics:\n  - { name: refunds, colour: red }');
    await button(page, 'Show changes').click();
    await page.getByText(/line 3: .*colour/).waitFor();
    const topics = [
      { name: 'orders', retentionSeconds: 3600 },
      { name: 'refunds', description: HOSTILE },
    ];
    await upload(`\uFEFF${JSON.stringify({ version: 1, topics }, null, 2).replaceAll('\n', '\r\n')}`);
    await button(page, 'Show changes').click();
    await page.getByText('retentionSeconds: 604800 → 3600').waitFor();
    await page.getByText(JSON.stringify(HOSTILE)).waitFor();
    await expectAccessible(page);
    await expect(portal.admin.getTopic({ topic: 'refunds' })).rejects.toMatchObject({ status: 404 });

    await button(page, 'Apply').click();
    await page.getByRole('dialog').getByText('shortens their retention').waitFor();
    await page.getByLabel('Type apply to confirm').fill('apply');
    await page.keyboard.press('Enter');
    await untilCount(rowsOf(page, 'Changes made'), 2);
    expect(await portal.admin.getTopic({ topic: 'refunds' })).toMatchObject({ description: HOSTILE });
  });
});
