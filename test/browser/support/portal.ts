/**
 * The built portal on a local queue, in Chromium.
 *
 *     describeInBrowser('topics', () => {
 *       const portal = setUpPortal();
 *       test('…', async () => {
 *         await portal.admin.createTopic({ name: 'orders' });
 *         const page = await portal.open('/topics');
 *         await page.getByRole('link', { name: 'orders' }).waitFor();
 *         await expectAccessible(page);
 *       });
 *     });
 *
 * A test fails if one of its pages throws, opens a native dialog, or breaks the content security policy.
 */
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { type Admin, connect } from '../../../client/index.ts';
import { signInLink } from '../../../infra/local/portal.ts';
import type { LocalQueueOptions } from '../../../infra/local/runtime.ts';
import { type Issuer, type IssuerOptions, startIssuer } from '../../support/issuer.ts';
import { startQueue, type TestQueue } from '../../support/local.ts';
import { launchChromium } from './chromium.ts';

export { expectAccessible } from './axe.ts';
export { describeInBrowser } from './chromium.ts';

/** Markup, script and a formula. If it is ever more than text, the page breaks the policy or loses these characters. */
export const HOSTILE = `=1+1<img src=x onerror=alert(1)>"'</td><b>&amp;`;

const WAIT_MS = 30_000;

interface OpenOptions extends BrowserContextOptions {
  /** In place of the admin key; null stays signed out. */
  readonly key?: string | null;
  /** An e-mail address to be signed in as. */
  readonly user?: string;
}

interface Portal {
  local: TestQueue;
  issuer: Issuer;
  admin: Admin;
  open(path: string, options?: OpenOptions): Promise<Page>;
}

export function setUpPortal(options: LocalQueueOptions & { issuer?: IssuerOptions } = {}): Portal {
  let browser: Browser;
  const faults: string[] = [];

  async function open(path: string, { key = portal.local.adminKey, user, ...settings }: OpenOptions = {}) {
    const defaults = {
      baseURL: portal.local.url,
      locale: 'en-US',
      timezoneId: 'UTC',
      // Tests measure sizes and colours, which must not be halfway through a transition.
      reducedMotion: 'reduce',
    } as const;
    const context = await browser.newContext({ ...defaults, ...settings });
    context.setDefaultTimeout(WAIT_MS);
    await context.exposeFunction('reportViolation', (what: string) => faults.push(`policy violation: ${what}`));
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (e) => reportViolation(e.violatedDirective + ' ' + e.blockedURI))`,
    );
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(`page error: ${error.stack}`));
    page.on('dialog', (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    const bearer = user ? portal.issuer.token(user) : key;
    await page.goto(path + (bearer ? new URL(signInLink(portal.local.url, bearer)).hash : ''));
    return page;
  }
  const portal = { open } as Portal;

  beforeAll(async () => {
    portal.issuer = await startIssuer(options.issuer);
    await Promise.all([
      launchChromium().then((launched) => (browser = launched)),
      startQueue({ oidc: portal.issuer.oidc, ...options }).then((local) => (portal.local = local)),
    ]);
    portal.admin = connect({ url: portal.local.url, key: portal.local.adminKey }).admin;
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), portal.local?.stop(), portal.issuer?.stop()]));
  return portal;
}
