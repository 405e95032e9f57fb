import { expect, test } from '@jest/globals';
import { button, dialog, faultAt, finishDialog } from './support/controls.ts';
import { describeInBrowser, expectAccessible, HOSTILE, setUpPortal } from './support/portal.ts';

describeInBrowser('crons', () => {
  const portal = setUpPortal();

  test('an owner previews, creates, runs, edits, pauses and deletes a cron', async () => {
    const { admin } = portal;
    const key = { topic: 'reports', name: 'leap' };
    await admin.createTopic({ name: 'reports', owners: ['owner@example.com'] });
    const page = await portal.open('/topics/reports?tab=crons', { user: 'owner@example.com' });
    await button(page, 'New cron').click();
    await dialog(page).getByLabel('Name').fill('leap');
    await page.getByLabel('Time zone').fill('Asia/Kolkata');
    await page.getByLabel('Body').fill(HOSTILE);
    await dialog(page).getByLabel('Schedule').fill('0 9 30 2 *');
    await button(dialog(page), 'Create').click();
    expect(await faultAt(page, 'Schedule')).toContain('never run');
    await dialog(page).getByLabel('Schedule').fill('0 9 29 2 *');
    await page
      .getByRole('status', { name: 'Next runs' })
      .getByText(/February 29.* 09:00/)
      .first()
      .waitFor();
    await expectAccessible(page);
    await finishDialog(page, 'Create');

    await button(page, 'Run now').click();
    await finishDialog(page, 'Run now');
    expect((await admin.readPartition({ topic: 'reports', partition: 0 })).messages).toMatchObject([{ body: HOSTILE }]);
    await button(page.getByRole('table'), 'Edit').click();
    await page.getByText('Key, tag, expiry and headers').click();
    await page.getByLabel('Headers').fill('kind: yearly');
    await finishDialog(page, 'Save');
    expect((await admin.getCron(key)).message).toEqual({ body: HOSTILE, headers: { kind: 'yearly' } });
    await button(page, 'Pause').click();
    await finishDialog(page, 'Pause');
    await button(page, 'Resume').waitFor();

    const stranger = await portal.open('/topics/reports?tab=crons', { user: 'other@example.com', locale: 'zh-CN' });
    await stranger.getByText('已暂停').waitFor();
    expect(await stranger.getByRole('table').getByRole('button').count()).toBe(0);

    await button(page, 'Delete').click();
    await finishDialog(page, 'Delete');
    await page.getByText('No crons').waitFor();
  });
});
