import { expect, test } from '@jest/globals';
import { describeInBrowser, expectAccessible, HOSTILE, setUpPortal } from './support/portal.ts';
import { button, downloadBy, expectFitsPhone, rowsOf, untilCount } from './support/reading.ts';

describeInBrowser('messages and dead letters', () => {
  const portal = setUpPortal();

  /** A topic and a traced group of one name, with messages that the group rejected for these reasons. */
  async function rejected(name: string, reasons: string[], content = {}) {
    const { admin } = portal;
    await admin.createTopic({ name, team: HOSTILE, description: HOSTILE });
    await admin.createGroup({ name, team: HOSTILE, tracing: true });
    await admin.subscribe({ group: name, topic: name });
    const messages = reasons.map((_, index) => ({ body: `letter ${index}`, ...content }));
    await admin.publish({ topic: name, messages });
    const pulled = (await admin.pull({ group: name, consumer: HOSTILE, max: 1000 })).messages;
    for (const reason of new Set(reasons)) {
      const receipts = pulled.filter((_, index) => reasons[index] === reason).map(({ receipt }) => receipt);
      await admin.reject({ group: name, receipts, reason });
    }
    return pulled;
  }

  test('a sent message keeps every digit, and a bad field is named', async () => {
    await portal.admin.createTopic({ name: 'sent' });
    const body = '{"id":9007199254740993,"price":1.10}';
    const page = await portal.open('/messages');
    await page.getByPlaceholder('Topic').fill('sent');
    await page.keyboard.press('Enter');
    await button(page, 'Send a message').click();
    await page.getByLabel('Body', { exact: true }).fill(body);
    await page.getByLabel('Tag').fill('x'.repeat(129));
    await button(page, 'Send').click();
    await page.getByLabel('Tag').and(page.locator('[aria-invalid=true]')).waitFor();
    await page.getByLabel('Tag').fill('gift');
    await page.getByText('Headers, partition, delay and expiry').click();
    await page.getByLabel('Headers').fill('source: https://shop.example');
    await page.getByLabel('Expires after').first().fill('3600');
    await expectAccessible(page);
    await button(page, 'Send').click();

    const shown = page.getByRole('group', { name: 'Body' });
    expect(await shown.textContent()).toBe('{\n  "id": 9007199254740993,\n  "price": 1.10\n}');
    expect(String(await downloadBy(button(page, 'Download body')))).toBe(body);
    await page.getByText('Not delivered after').waitFor();
    await page.getByText('Hex', { exact: true }).click();
    await shown.getByText('00000000  7b 22 69 64').waitFor();
    expect((await portal.admin.readPartition({ topic: 'sent', partition: 0 })).messages).toMatchObject([
      { body, tag: 'gift', headers: { source: 'https://shop.example' }, expiresAt: expect.any(String) },
    ]);
  });

  test('a message that repeats a deduplication id is not stored, and the first is shown', async () => {
    await portal.admin.createTopic({ name: 'once' });
    await portal.admin.publish({ topic: 'once', messages: [{ body: 'first', deduplicationId: 'order-1' }] });
    const page = await portal.open('/messages?topic=once');
    await button(page, 'Send a message').click();
    await page.getByLabel('Body', { exact: true }).fill('second');
    await page.getByLabel('Deduplication ID').fill('order-1');
    await button(page, 'Send').click();
    await page.getByText('Duplicate, not stored').waitFor();
    expect(await page.getByRole('group', { name: 'Body' }).textContent()).toBe('first');
  });

  test('a message is found by text, key, time, offset and id, and new ones appear in the live tail', async () => {
    const topic = 'found';
    await portal.admin.createTopic({ name: topic });
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const orders = Array.from({ length: 70 }, (_, index) => ({ key: `k${index}`, body: `order ${index}` }));
    const messages = [...orders, { bodyBase64: bytes.toString('base64') }];
    const { results } = await portal.admin.publish({ topic, messages });
    const page = await portal.open(`/messages?topic=${topic}&tab=search&text=order`);
    const rows = rowsOf(page, 'Messages');
    await button(page, 'Search further').click();
    await page.getByText('100% searched: 70 found').waitFor();
    await page.getByLabel('Key').fill('k42');
    await page.keyboard.press('Enter');
    await untilCount(rows, 1);
    expect(page.url()).toContain('key=k42');
    await expectAccessible(page);
    await page.getByLabel('Published before').fill('2020-01-01T00:00');
    await button(page, 'Search').click();
    await page.getByText('Nothing matches').waitFor();

    await page.getByRole('tab', { name: 'By offset' }).click();
    await page.getByRole('textbox', { name: 'Offset' }).fill('70');
    await page.keyboard.press('Enter');
    await button(rows, 'View').click();
    expect(await downloadBy(button(page, 'Download body'))).toEqual(bytes);
    await page.keyboard.press('Escape');

    await page.getByRole('tab', { name: 'By id' }).click();
    await page.getByRole('textbox', { name: 'Id' }).fill(` ${results[7].id} `);
    await page.keyboard.press('Enter');
    await page.getByText('order 7', { exact: true }).waitFor();

    await page.getByRole('tab', { name: 'Latest' }).click();
    await untilCount(rows, 50);
    await page.getByRole('switch', { name: 'Live tail' }).click();
    await portal.admin.publish({ topic, messages: [{ body: 'just now' }] });
    await rows.first().getByText('just now').waitFor();
  });

  test('the largest body, a scheduled message and a retry in a fail topic can all be opened', async () => {
    const { admin } = portal;
    const [topic, group] = ['odd', 'odd'];
    await admin.createTopic({ name: topic });
    await admin.createGroup({ name: group });
    const { failTopic } = await admin.subscribe({ group, topic, retryDelaySeconds: 0 });
    await admin.publish({ topic, messages: [{ body: 'retried' }] });
    const [{ receipt }] = (await admin.pull({ group, consumer: 'worker' })).messages;
    await admin.nack({ group, receipts: [receipt] });
    await admin.pull({ group, consumer: 'worker', waitSeconds: 10 });
    const body = JSON.stringify(Array(1_300_000).fill(10));
    const [large] = (await admin.publish({ topic, messages: [{ body }] })).results;
    const [later] = (await admin.publish({ topic, messages: [{ body: 'later', delaySeconds: 3600 }] })).results;

    const page = await portal.open(`/messages?topic=${topic}&tab=id&id=${large.id}`);
    await page.getByText('Only the start is shown').waitFor();
    expect(String(await downloadBy(page.getByText('Download body'))) === body).toBe(true);
    await page.goto(`/messages?topic=${topic}&tab=id&id=${later.id}`);
    await page.getByText('Scheduled for').waitFor();
    await page.getByText('Waiting', { exact: true }).waitFor();
    await page.goto(`/messages?topic=${failTopic}`);
    await button(page, 'View').click();
    await rowsOf(page, 'State in each group').getByRole('link', { name: group }).waitFor();
  });

  test('a failed message leads to its dead letter, and every field of both stays text', async () => {
    const content = { body: HOSTILE, key: HOSTILE, tag: HOSTILE, headers: { [HOSTILE]: HOSTILE } };
    await rejected('hostile', [HOSTILE], content);
    const page = await portal.open('/messages');
    const dialog = page.getByRole('dialog');
    const hostile = (within = page.getByRole('main')) => within.getByText(HOSTILE, { exact: true });
    await untilCount(hostile(), 2);
    await page.getByRole('link', { name: 'hostile' }).click();
    await untilCount(hostile(rowsOf(page, 'Messages')), 3);
    await button(page, 'View').click();
    await button(dialog, 'Trace').click();
    await dialog.getByText('Rejected').waitFor();
    // Key, tag, a header's name and value, body, the state's reason, and the trace's consumer and reason.
    await untilCount(hostile(dialog), 8);
    await expectAccessible(page);

    await dialog.getByRole('link', { name: HOSTILE }).click();
    await button(rowsOf(page, 'Letters'), 'View').click();
    await untilCount(hostile(dialog), 8);
    await page.keyboard.press('Escape');
    await button(page, 'Clear filters').click();
    await untilCount(hostile(), 4);
    await expectAccessible(page);

    await expectFitsPhone(rowsOf(page, 'Letters'));
  });

  test('a selection and a reason are redriven, and the rest discarded, each after a count', async () => {
    const group = 'mended';
    const pulled = await rejected(group, ['no stock', 'no card', 'no card', 'no stock', 'no stock']);
    const page = await portal.open(`/dead-letters?group=${group}`);
    const [dialog, letters] = [page.getByRole('dialog'), rowsOf(page, 'Letters')];
    await page.getByLabel(`Select ${pulled[0].id}`).check();
    await button(page, 'Redrive 1 selected').click();
    await button(dialog, 'Redrive').click();
    await untilCount(letters, 4);

    await button(rowsOf(page, 'By reason').filter({ hasText: 'no card' }), 'Redrive').click();
    await dialog.getByText('2', { exact: true }).waitFor();
    await button(dialog, 'Redrive').click();
    await untilCount(letters, 2);

    await button(page, 'Discard all').click();
    expect(await button(dialog, 'Discard').isDisabled()).toBe(true);
    await dialog.getByLabel(`Type ${group} to confirm`).fill(group);
    await page.keyboard.press('Enter');
    await page.getByText('This group has no dead letters').waitFor();
    const again: string[] = [];
    while (again.length < 3) {
      const { messages } = await portal.admin.pull({ group, consumer: 'second', waitSeconds: 5 });
      again.push(...messages.map(({ body = '' }) => body));
    }
    expect(again.sort()).toEqual(['letter 0', 'letter 1', 'letter 2']);
  });

  test('reasons that differ in a number are one row, which is searched, exported and redriven', async () => {
    const group = 'priced';
    await rejected(group, ['Order 17 has no price', 'Order 204 has no price', 'no stock']);
    const page = await portal.open(`/dead-letters?group=${group}`);
    const [dialog, reasons, letters] = [page.getByRole('dialog'), rowsOf(page, 'By reason'), rowsOf(page, 'Letters')];
    await untilCount(reasons, 2);
    await expectAccessible(page);
    await page.getByLabel('Reason contains').fill('ORDER 2');
    await untilCount(letters, 1);
    await button(page, 'Clear filters').click();
    await button(reasons, 'Order * has no price').click();
    await untilCount(letters, 2);
    const lines = String(await downloadBy(button(page, 'Export as JSON Lines')))
      .trimEnd()
      .split('\n');
    expect(lines.map((line) => JSON.parse(line).body)).toEqual(['letter 0', 'letter 1']);
    await button(page, 'Clear filters').click();
    await button(reasons.filter({ hasText: 'Order * has' }), 'Redrive').click();
    await dialog.getByText('2', { exact: true }).waitFor();
    await button(dialog, 'Redrive').click();
    await untilCount(letters, 1);
  });

  test('a dead letter shows its error and consumer as text, in Chinese too', async () => {
    const [group, { admin }] = ['thrown', portal];
    await rejected(group, ['first']);
    await admin.publish({ topic: group, messages: [{ body: 'second' }] });
    const [{ receipt }] = (await admin.pull({ group, consumer: 'worker-1', waitSeconds: 5 })).messages;
    const error = {
      type: 'TypeError',
      message: HOSTILE,
      stack: HOSTILE,
      causes: [{ type: 'Error', message: 'EPIPE' }],
    };
    await admin.reject({ group, receipts: [receipt], reason: 'second', error });
    const page = await portal.open(`/dead-letters?group=${group}&reason=second`, { locale: 'zh-CN' });
    await button(page, '查看').click();
    const dialog = page.getByRole('dialog');
    expect(await dialog.getByRole('group', { name: '调用栈' }).textContent()).toBe(HOSTILE);
    await dialog.getByText('Error: EPIPE').waitFor();
    await dialog.getByText(/^worker-1 \(.*typescript/).waitFor();
    await expectAccessible(page);
  });

  test('a slow redrive shows its progress and can be stopped', async () => {
    const group = 'slow';
    await rejected(group, Array(120).fill('no stock'));
    const page = await portal.open(`/dead-letters?group=${group}`);
    const [dialog, task] = [page.getByRole('dialog'), rowsOf(page, 'Tasks')];
    await button(page, 'Redrive all').click();
    await dialog.getByLabel('At most this many a second').fill('1');
    await button(dialog, 'Redrive').click();
    await task.getByText(/^[1-9]\d* of 120$/).waitFor();
    await button(task, 'Stop').click();
    await button(dialog, 'Stop').click();
    await task.getByText('Stopped').waitFor();
    const [{ done }] = (await portal.admin.listTasks({ group })).tasks;
    await page.getByText(`${120 - done} in all`).waitFor();
  });

  test("an ordinary user sees neither others' messages nor their dead letters, in Chinese too", async () => {
    await rejected('private', ['no stock']);
    const page = await portal.open('/messages?topic=private', { user: 'visitor@example.com', locale: 'zh-CN' });
    await page.getByText('你没有权限').waitFor();
    expect(await button(page, '发送消息').count()).toBe(0);
    await page.goto('/dead-letters?group=private');
    await page.getByRole('heading', { name: '死信' }).waitFor();
    await page.getByText('你没有权限').waitFor();
  });
});
