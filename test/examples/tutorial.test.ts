import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { describeInBrowser, launchChromium } from '../browser/support/chromium.ts';
import { button, dialog } from '../browser/support/controls.ts';
import { afterTest, temporaryFolder } from '../client/support/lifetime.ts';
import { blocksOf, packagesIn, projectIn } from './project.ts';

async function redriveInPortal(link: string) {
  const browser = await launchChromium();
  afterTest(() => browser.close());
  const page = await browser.newPage({ locale: 'en-US' });
  await page.goto(link);
  await page.getByRole('navigation').getByRole('link', { name: 'Dead letters' }).click();
  await page.getByRole('heading', { name: 'Dead letters', level: 1 }).waitFor();
  await page.getByRole('link', { name: 'billing' }).first().click();
  await page.getByText('No rate for GBP').first().waitFor();
  await button(page, 'Redrive all').click();
  await button(dialog(page), 'Redrive').click();
  await page.getByText('1 redriven').waitFor();
  await browser.close();
}

/** Ids differ from run to run, and a consumer's two streams and its retries interleave. */
const comparable = (output: string) =>
  output
    .replace(/(?<=message )\S+/g, '<id>')
    .split('\n')
    .sort();

describeInBrowser('the tutorial', () => {
  test('its files and commands, in order, print what it shows and synthesise its app', async () => {
    const project = projectIn(temporaryFolder());
    let queue;
    let output = '';
    let hasRedriven = false;
    for (const { language, code, file, content } of blocksOf('docs/tutorial.md')) {
      if (file) project.write(file, content);
      else if (language === 'text') expect(comparable(output)).toEqual(comparable(code));
      else if (code.includes('headrace dev')) {
        queue = await project.dev(code);
        // The sample for an empty queue would put a message that is not an order in the tutorial's topic.
        expect(await queue.printed('export HEADRACE_URL')).not.toContain('curl');
      } else if (code.startsWith('export ')) {
        const exported = await project.run(`${code}echo "$HEADRACE_URL $HEADRACE_KEY"`);
        expect(exported).toBe(`http://127.0.0.1:4590 ${project.env.HEADRACE_KEY}\n`);
      } else if (/^npm /m.test(code)) {
        project.install(packagesIn(code));
        await project.run(code.replace(/^(npm|mkdir) .*\n/gm, ''));
      } else output = await project.run(code);

      if (content?.includes('GBP: 1.3') && !hasRedriven) {
        await redriveInPortal(queue.portalLink);
        hasRedriven = true;
      }
    }
    expect(hasRedriven).toBe(true);

    // The finished project and the examples that it has copied, as strictly as the source.
    project.write('tsconfig.json', JSON.stringify({ extends: resolve('tsconfig.json'), include: ['.'] }));
    expect(await project.run('npx tsc')).toBe('');

    const template = (stack: string) => readFileSync(join(project.folder, `cdk.out/${stack}.template.json`), 'utf8');
    expect(JSON.parse(template('ShopQueue')).Outputs).toHaveProperty('RootKeySecretArn');
    expect(template('Shop')).toContain('\\"name\\":\\"billing\\",\\"mode\\":\\"push\\"');

    await queue.admin.publish({ topic: 'orders', messages: [{ body: '{"id":4,"total":1,"currency":"USD"}' }] });
    const { messages } = await queue.admin.pull({ group: 'billing', consumer: 'push' });
    const call = `import('./handler.ts').then(({ handler }) => handler(${JSON.stringify({ messages })}))`;
    project.write('call.ts', call);
    expect(await project.run('npx tsx call.ts')).toBe('Billed order 4: $1.00\n');
  }, 240_000);
});
