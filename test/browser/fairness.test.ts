import { expect, test } from '@jest/globals';
import { button, dialog, finishDialog } from './support/controls.ts';
import { describeInBrowser, expectAccessible, setUpPortal } from './support/portal.ts';

describeInBrowser('fairness between keys', () => {
  const portal = setUpPortal();

  test('is set and cleared in the form, and the page names the key at its limit', async () => {
    const { admin } = portal;
    const names = { group: 'workers', topic: 'jobs' };
    await admin.createTopic({ name: 'jobs' });
    await admin.createGroup({ name: 'workers' });
    await admin.subscribe(names);
    await admin.publish({ topic: 'jobs', messages: ['1', '2', '3'].map((body) => ({ key: '<b>acme</b>', body })) });
    const page = await portal.open('/groups/workers');
    const edit = async (fair, limit) => {
      await button(page, 'Settings').click();
      await dialog(page).getByText('Fairness between keys').click();
      await dialog(page).getByLabel('Keys take turns').setChecked(fair);
      await dialog(page).getByLabel('Most in flight for each key').fill(limit);
      await finishDialog(page, 'Save');
      return admin.getSubscription(names);
    };

    expect(await edit(true, '1')).toMatchObject({ fair: true, maxInFlightPerKey: 1 });
    await admin.pull({ group: 'workers', consumer: 'worker' });
    await page.reload();
    await page.getByText('wait for the limit per key: 2. The key "<b>acme</b>" has the most.').waitFor();
    await expectAccessible(page);
    expect(await edit(false, '')).toMatchObject({ fair: false, maxInFlightPerKey: null });
  });
});
