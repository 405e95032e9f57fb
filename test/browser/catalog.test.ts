import { expect, test } from '@jest/globals';
import { ok } from '../support/api.ts';
import { button, dialog, faultAt, finishDialog, heading, openTab } from './support/controls.ts';
import { describeInBrowser, expectAccessible, setUpPortal } from './support/portal.ts';

describeInBrowser('topics and groups in the portal', () => {
  const portal = setUpPortal({ settings: { topicsPerUser: 1 } });
  const lagOf = async (group: string) => (await portal.admin.getLag({ group })).lag;

  /** A topic and a group of one name, with `count` messages waiting in the last partition. */
  async function behind(name: string, count: number, partitions = 1) {
    await portal.admin.createTopic({ name, partitions });
    await portal.admin.createGroup({ name });
    await portal.admin.subscribe({ group: name, topic: name });
    const messages = Array.from({ length: count }, () => ({ body: 'x', partition: partitions - 1 }));
    await ok(portal.local.api('POST', `/v1/topics/${name}/messages`, { messages }));
  }

  test('an empty backlog guides a newcomer to a first message', async () => {
    const page = await portal.open('/');
    await button(page, 'Create and send').waitFor();
    await expectAccessible(page);
    await button(page, 'Create and send').click();
    await page.getByRole('row', { name: /^billing orders No consumer is running 1 / }).waitFor();
    expect(await lagOf('billing')).toBe(1);
  });

  test('a topic is created by keyboard, sized by its volume, edited and deleted; errors show at their field', async () => {
    const page = await portal.open('/topics');
    await button(page, 'Create topic').press('Enter');
    await page.locator('[role=dialog] input:focus').pressSequentially('no spaces');
    await page.keyboard.press('Enter');
    expect(await faultAt(page, 'Name')).toContain('use letters, digits');
    await page.getByLabel('Name').fill('clicks.v2');
    await page.getByLabel('Expected messages a day').fill('2500000');
    await page.getByText('Suggested for that volume: 3').waitFor();
    await page.getByLabel('Keep messages for', { exact: true }).fill('2');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await heading(page, 'clicks.v2').waitFor();
    expect(await portal.admin.getTopic({ topic: 'clicks.v2' })).toMatchObject({
      partitions: 3,
      retentionSeconds: 172_800,
    });

    await button(page, 'Edit').click();
    await portal.admin.updateTopic({ topic: 'clicks.v2', team: 'changed meanwhile' });
    await page.getByText('Owners and alert contacts').click();
    await page.getByRole('combobox', { name: 'Alert e-mail addresses' }).fill('nobody');
    await page.getByText('Owners and alert contacts').click();
    await button(page, 'Save').click();
    expect(await faultAt(page, 'Alert e-mail addresses')).toMatch(/e-mail address, such as/);
    await page.keyboard.press('Backspace');
    await page.getByLabel('Description').fill('Clicks');
    await finishDialog(page, 'Save');
    expect(await portal.admin.getTopic({ topic: 'clicks.v2' })).toMatchObject({
      description: 'Clicks',
      team: 'changed meanwhile',
    });

    await button(page, 'Delete topic').click();
    expect(await button(dialog(page), 'Delete topic').isDisabled()).toBe(true);
    await page.getByLabel('Type clicks.v2 to confirm').fill('clicks.v2');
    await finishDialog(page, 'Delete topic');
    await heading(page, 'Topics').waitFor();
    await expect(portal.admin.getTopic({ topic: 'clicks.v2' })).rejects.toMatchObject({ status: 404 });
  });

  test('a push group shows its secret once, subscribes with settings, pauses and resumes', async () => {
    await portal.admin.createTopic({ name: 'parcels', partitions: 2 });
    const page = await portal.open('/groups');
    await button(page, 'Create group').click();
    await page.getByLabel('Name').fill('courier');
    await page.getByLabel('Mode').selectOption('Push');
    await button(page, 'Create').click();
    await page.getByText(/^whsec_/).waitFor();
    await finishDialog(page, 'Done');
    await page.getByText('No target').waitFor();

    await button(page, 'Subscribe').click();
    await page.getByLabel(/^Topic/).fill('parcels');
    await page.getByLabel('Begin with').selectOption('earliest');
    await page.getByLabel('In order by key').check();
    await page.getByLabel('Attempts in all').fill('7');
    await page.getByText('Which messages').click();
    await page.getByRole('combobox', { name: 'Only these partitions' }).fill('1');
    await page.keyboard.press('Enter');
    await finishDialog(page, 'Subscribe');
    const subscription = () => portal.admin.getSubscription({ group: 'courier', topic: 'parcels' });
    expect(await subscription()).toMatchObject({ from: 'earliest', ordered: true, maxAttempts: 7, partitions: [1] });

    const partitions = page.getByRole('table', { name: 'parcels' });
    await button(partitions, 'Pause').click();
    await finishDialog(page, 'Pause');
    expect((await subscription()).pausedPartitions).toEqual([1]);
    await button(partitions, 'Resume').click();
    await button(partitions, 'Pause').waitFor();
    await button(page, 'Settings').click();
    await page.getByLabel('Attempts in all').fill('2');
    await dialog(page).getByText('Priority and rate').click();
    await page.getByLabel('Priority', { exact: true }).fill('7');
    await page.getByLabel('Most deliveries a second').fill('0.5');
    await finishDialog(page, 'Save');
    await page.getByText('Priority: 7 · Most deliveries a second: 0.5').waitFor();
    expect(await subscription()).toMatchObject({ pausedPartitions: [], maxAttempts: 2, partitions: [1] });
  });

  test("a push group's format and metrics are set in its settings", async () => {
    await portal.admin.createGroup({ name: 'mailer', mode: 'push', push: { url: 'https://example.com/mail' } });
    const page = await portal.open('/groups/mailer');
    await button(page, 'Edit').click();
    await page.getByLabel('Event format').selectOption('SQS');
    await page.getByLabel('Send metrics to CloudWatch').check();
    await finishDialog(page, 'Save');
    expect(await portal.admin.getGroup({ group: 'mailer' })).toMatchObject({
      push: { format: 'sqs' },
      cloudWatchMetrics: true,
    });
  });

  test('a seek moves nothing until its preview is confirmed', async () => {
    await behind('audit', 5);
    const page = await portal.open('/groups/audit');
    await button(page, 'Seek').click();
    await page.getByLabel('Move to').selectOption('latest');
    await button(page, 'Preview').click();
    await dialog(page).getByRole('row', { name: '0 0 5 0 5' }).waitFor();
    expect(await lagOf('audit')).toBe(5);

    await page.getByLabel('Move to').selectOption('offset');
    await button(dialog(page), 'Seek').waitFor({ state: 'detached' });
    await dialog(page).getByLabel('Partition').selectOption('0');
    await page.getByRole('spinbutton', { name: 'Offset' }).fill('3');
    await button(page, 'Preview').click();
    await dialog(page).getByRole('row', { name: '0 0 3 0 3' }).waitFor();
    await expectAccessible(page);
    await finishDialog(page, 'Seek');
    await page.getByText('3 skipped', { exact: true }).waitFor();
    expect(await lagOf('audit')).toBe(2);
  });

  test('a shrink waits for the partition to drain, and the topic grows again', async () => {
    await behind('stock', 4, 2);
    const page = await portal.open('/topics/stock?tab=partitions');
    await button(page, 'Shrink').click();
    await finishDialog(page, 'Make read-only');
    await page.getByRole('cell', { name: /stock ?: 4/ }).waitFor();
    expect(await page.getByLabel('Partition 1 is read-only').isChecked()).toBe(true);
    await expectAccessible(page);
    await button(page, 'Remove').click();
    await button(dialog(page), 'Remove').click();
    await page.getByRole('alert').getByText('has not finished').waitFor();

    await portal.admin.seek({ group: 'stock', topic: 'stock', to: 'latest' });
    await finishDialog(page, 'Remove');
    await page.getByLabel('Partition 1 is read-only').waitFor({ state: 'detached' });
    expect((await portal.admin.getTopic({ topic: 'stock' })).partitions).toBe(1);
    await button(page, 'Grow').click();
    await page.getByLabel('Partitions in all').fill('3');
    await finishDialog(page, 'Grow');
    await page.getByLabel('Partition 2 is read-only').waitFor();
  });

  test("an ordinary user is held to a quota, and can see others' topics but not change or read them", async () => {
    await behind('payroll', 1);
    const page = await portal.open('/topics?mine=true', { user: 'owner@example.com' });
    const create = async (name: string) => {
      await button(page, 'Create topic').click();
      await page.getByLabel('Name').fill(name);
      await button(page, 'Create').click();
    };
    await create('own');
    await button(page, 'Edit').waitFor();
    await page.goBack();
    await page.getByRole('link', { name: 'own' }).waitFor();
    expect(await page.getByRole('link', { name: /payroll|Admin/ }).count()).toBe(0);
    await create('another');
    await page.getByRole('alert').getByText('You may create 1').waitFor();

    await page.goto('/topics/payroll?tab=scheduled');
    await page.getByText('may read its messages').waitFor();
    await openTab(page, 'Keys');
    await page.getByText('Only its owners and admins').waitFor();
    expect(await button(page, 'Edit').count()).toBe(0);
    await openTab(page, 'Subscribers');
    await page.getByRole('table').getByRole('link', { name: 'payroll' }).click();
    await page.getByRole('table', { name: 'payroll' }).waitFor();
    expect(await page.getByRole('button', { name: /Seek|Pause|Edit|subscribe/i }).count()).toBe(0);
  });

  test('an owner is warned before cutting a group off, and then edits, refreshes, unsubscribes and deletes it', async () => {
    await behind('legacy', 2);
    const page = await portal.open('/topics/legacy?tab=subscribers');
    await button(page, 'Change access').click();
    await page.getByRole('combobox', { name: 'Groups that may subscribe' }).press('Backspace');
    await page.getByText('Delivery stops within 5 seconds to: legacy').waitFor();
    await finishDialog(page, 'Save');
    await page.getByText('Not admitted').waitFor();

    await page.getByRole('table').getByRole('link', { name: 'legacy' }).click();
    await button(page, 'Unsubscribe').click();
    await page.getByLabel('Type legacy to confirm').fill('legacy');
    await finishDialog(page, 'Unsubscribe');
    await button(page, 'Edit').click();
    await page.getByText('Who may consume').click();
    await page.getByLabel('Most active members').fill('2');
    await page.getByRole('combobox', { name: 'Denied addresses' }).fill('192.0.2.0/24');
    await page.keyboard.press('Enter');
    await finishDialog(page, 'Save');
    const edited = { subscriptions: [], maxActiveMembers: 2, denyAddresses: ['192.0.2.0/24'] };
    expect(await portal.admin.getGroup({ group: 'legacy' })).toMatchObject(edited);

    await openTab(page, 'Members');
    await button(page, 'Refresh consumers').click();
    await finishDialog(page, 'Refresh consumers');
    await openTab(page, 'Settings');
    await button(page, 'Delete group').click();
    await page.getByLabel('Type legacy to confirm').fill('legacy');
    await finishDialog(page, 'Delete group');
    await expect(portal.admin.getGroup({ group: 'legacy' })).rejects.toMatchObject({ status: 404 });
  });

  test('a key is shown once and revoked, and a scheduled message is cancelled', async () => {
    await portal.admin.createTopic({ name: 'reminders' });
    const page = await portal.open('/topics/reminders?tab=keys');
    await button(page, 'Issue key').click();
    await page.getByLabel('Name').fill('scheduler');
    await button(dialog(page), 'Issue key').click();
    const key = await dialog(page).locator('pre').innerText();
    await finishDialog(page, 'Done');
    const messages = [{ body: 'later', delaySeconds: 3600 }];
    await ok(portal.local.api('POST', '/v1/topics/reminders/messages', { messages }, { key }));
    await button(page, 'Revoke').click();
    await finishDialog(page, 'Revoke');
    await page.getByText('No keys yet').waitFor();

    await openTab(page, 'Scheduled');
    await button(page, 'Cancel message').click();
    await finishDialog(page, 'Cancel message');
    await page.getByText('No message is waiting').waitFor();
    expect((await portal.admin.listScheduled({ topic: 'reminders' })).messages).toEqual([]);
  });
});
