import { expect, test } from '@jest/globals';
import { button, dialog, finishDialog } from './support/controls.ts';
import { describeInBrowser, expectAccessible, setUpPortal } from './support/portal.ts';

describeInBrowser("a subscription's filter", () => {
  const portal = setUpPortal();

  test('is tried on recent messages, saved, and cleared', async () => {
    const { admin } = portal;
    const names = { group: 'europe', topic: 'orders' };
    await admin.createTopic({ name: 'orders' });
    await admin.createGroup({ name: 'europe' });
    await admin.subscribe(names);
    const bodies = ['{"region":"EU","note":"<b>rush</b>"}', '{"region":"US"}', 'EU'];
    await admin.publish({ topic: 'orders', messages: bodies.map((body) => ({ body })) });
    const page = await portal.open('/groups/europe');
    const type = (text) => dialog(page).getByRole('textbox', { name: 'Filter' }).fill(text);
    const edit = async (text) => {
      await button(page, 'Settings').click();
      await dialog(page).getByText('Which messages').click();
      await type(text);
    };

    await edit('{"body":');
    await button(page, 'Save').click();
    await dialog(page).getByText('This is not valid JSON').waitFor();
    await type('{"body":{"region":"EU"}}');
    await button(page, 'Try on recent messages').click();
    await dialog(page).getByText('filter.body.region: give a list').waitFor();
    await type('{"body":{"region":["EU"]}}');
    await button(page, 'Try on recent messages').click();
    await dialog(page).getByText('Recent messages that match: 1 of 3.').waitFor();
    await dialog(page).getByText(bodies[0]).waitFor();
    await expectAccessible(page);
    expect((await admin.getSubscription(names)).filter).toBeNull();
    await finishDialog(page, 'Save');
    await page.getByText('Filter: {"body":{"region":["EU"]}}').waitFor();

    await edit('');
    await finishDialog(page, 'Save');
    expect((await admin.getSubscription(names)).filter).toBeNull();
  });
});
