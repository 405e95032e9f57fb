import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { requireTopic } from '../../shared/catalog/lookup.ts';
import { inParallel } from '../../shared/lib/concurrency.ts';
import { topics } from '../../shared/storage/catalog.ts';
import { ok } from '../support/api.ts';
import { button, openTab } from './support/controls.ts';
import { describeInBrowser, expectAccessible, HOSTILE, setUpPortal } from './support/portal.ts';
import { expectUncut } from './support/reading.ts';

const said = (field: string) => `${field}:${HOSTILE}`;
const PHONE = { viewport: { width: 375, height: 700 } };

/** The page shows each field's hostile text letter for letter, is accessible, and does not scroll sideways. */
async function expectShown(page: Page, ...fields: string[]) {
  for (const field of fields) await page.getByText(said(field)).first().waitFor({ state: 'attached' });
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  expect(await page.locator('main img').count()).toBe(0);
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBeLessThanOrEqual(0);
  await expectAccessible(page);
}

describeInBrowser('what the portal displays', () => {
  const portal = setUpPortal();

  beforeAll(async () => {
    const { admin, local } = portal;
    const about = { description: said('description'), team: said('team'), owners: [said('owner')] };
    await admin.createTopic({ name: 'orders', lagAlertMessages: 1, ...about });
    await admin.createGroup({ name: 'billing', ...about });
    await admin.subscribe({ group: 'billing', topic: 'orders', tags: [said('tag')] });
    const { key } = await admin.createKey({ name: said('key'), scopes: ['publish:orders', 'consume:billing'] });
    const headers = { 'headrace-application': said('application'), 'headrace-client': 'x/<img src=x>' };
    const call = (path: string, body: object) => ok(local.api('POST', path, body, { key, headers }));
    const message = { body: said('body'), key: said('message key'), tag: said('tag') };
    await call('/v1/topics/orders/messages', {
      messages: [message, message, message, { ...message, delaySeconds: 3600 }],
    });
    await call('/v1/groups/billing/pull', { consumer: said('member'), max: 1, report: { handled: 1234 } });
    await admin.runJob({ job: 'lag-check' });
  });

  test('the backlog and the group pages keep hostile text as text, in both themes', async () => {
    const page = await portal.open('/');
    await page.getByRole('table', { name: 'Firing alerts' }).waitFor();
    await expectShown(page, 'team');
    await page.getByRole('link', { name: 'Groups' }).click();
    await expectShown(page, 'description', 'team');
    await page.getByRole('link', { name: 'billing' }).click();
    await expectShown(page, 'description', 'tag', 'member');
    await openTab(page, 'Members');
    await page.getByRole('cell', { name: '1,234' }).waitFor();
    await button(page, 'Rebalance').click();
    await page.getByRole('cell', { name: 'Requested' }).waitFor();
    await expectShown(page, 'member', 'application');
    await page.setViewportSize(PHONE.viewport);
    await expectUncut(page.getByRole('table', { name: 'Members' }));
    await openTab(page, 'Settings');
    await expectShown(page, 'owner', 'team');
  });

  test('so do the topic pages, at phone width', async () => {
    const page = await portal.open('/', PHONE);
    await button(page, 'Menu').click();
    await page.getByRole('link', { name: 'Topics' }).click();
    await page.getByRole('table', { name: 'Topics' }).waitFor();
    await expectShown(page, 'description', 'team');
    await page.getByRole('link', { name: 'orders' }).click();
    await expectShown(page, 'description', 'team', 'owner');
    const tabs = { Producers: ['application', 'key'], Scheduled: ['body', 'message key', 'tag'], Keys: ['key'] };
    for (const [tab, fields] of Object.entries(tabs)) {
      await openTab(page, tab);
      await expectShown(page, ...fields);
      await expectUncut(page.getByRole('table', { name: tab }));
    }
    await openTab(page, 'History');
    await page.getByRole('row', { name: 'Created the topic' }).getByRole('button').click();
    await expectShown(page, 'description');
  });

  test('with reduced motion, nothing is animated when the window narrows or the menu opens', async () => {
    const page = await portal.open('/groups', { reducedMotion: 'reduce' });
    await page.getByRole('table', { name: 'Groups' }).waitFor();
    await page.evaluate(`
      window.animated = new Set();
      addEventListener('transitionrun', (event) => animated.add(event.propertyName));
    `);
    await page.setViewportSize(PHONE.viewport);
    await button(page, 'Menu').click();
    await page.getByRole('link', { name: 'Topics' }).click();
    await page.getByRole('table', { name: 'Topics' }).waitFor();
    expect(await page.evaluate('[...animated]')).toEqual([]);
  });

  test('a read that fails says so, and can be tried again', async () => {
    const page = await portal.open('/topics/never-made');
    await page.getByText('Not found').waitFor();
    await page.route('/v1/groups', (route) => route.abort());
    await page.getByRole('link', { name: 'Groups' }).click();
    await page.getByRole('alert').waitFor();
    await expectAccessible(page);
    await page.unrouteAll();
    await button(page, 'Try again').click();
    await page.getByRole('link', { name: 'billing' }).waitFor();
  });

  test('of 2,000 topics only a page is rendered, and a search in the URL finds the last', async () => {
    const { context } = portal.local;
    const model = await requireTopic(context, 'orders');
    const names = Array.from({ length: 2000 }, (_, index) => `bulk-${String(index).padStart(4, '0')}`);
    await inParallel(names, (name) => topics.put(context, name, { ...model, name }));
    const page = await portal.open('/topics');
    for (const name of names.slice(0, 500).filter((_, index) => index % 50 === 0)) {
      await page.getByText(name).waitFor();
      await page.locator('button', { hasText: 'Next' }).press('Enter');
    }
    await page.getByText('bulk-0549').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(50);

    await page.getByRole('searchbox').fill('BULK-1999');
    await page.getByRole('link', { name: 'bulk-1999' }).waitFor();
    expect(page.url()).toMatch(/\/topics\?search=BULK-1999$/);
    expect(await page.locator('tbody tr').count()).toBe(1);
  });
});
