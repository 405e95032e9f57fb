import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { relayTo } from '../client/support/http.ts';
import { temporaryFolder, until } from '../client/support/lifetime.ts';
import { pages } from '../support/manual.ts';
import { blocksOf, projectWithExamples } from './project.ts';

const guides = ['job-queue', 'lambda', 'ecs', 'outbox', 'python', 'incident', 'migrating'];
const pathOf = (guide: string) => `docs/guides/${guide}.md`;

/** A project with a guide's own commands, and the output that the guide shows. */
function follow(guide: string) {
  const project = projectWithExamples(temporaryFolder());
  const blocks = blocksOf(pathOf(guide)).filter(({ file }) => !file);
  const inLanguage = (name: string) => blocks.filter(({ language }) => language === name).map(({ code }) => code);
  return { ...project, commands: inLanguage('sh'), shown: inLanguage('text')[0] };
}

test('the code in the guides is quoted from the examples', () => {
  const unindented = (text: string) => `\n${text.replace(/^ +/gm, '')}`;
  const quotes = pages.flatMap(blocksOf).filter(({ file }) => file?.startsWith('examples/'));
  expect(quotes.length).toBeGreaterThan(guides.length);
  for (const { file, content } of quotes) expect(unindented(readFileSync(file, 'utf8'))).toContain(unindented(content));
  const others = guides.map(pathOf).flatMap(blocksOf);
  expect(others.filter(({ file, language }) => !file && !['sh', 'text'].includes(language))).toEqual([]);
});

test('the job queue starts urgent jobs first, retries, takes turns, deduplicates, delays and has its cron', async () => {
  const { commands, dev, run, start } = follow('job-queue');
  const { admin } = await dev(commands[0]);
  await run(commands[1]);
  const worker = start(commands[2]);
  await worker.printed('attempt 2');
  await until(async () => (await admin.getLag({ group: 'mailer' })).lag === 0, 100);
  const jobs = (await worker.finish('SIGINT')).match(/^.*, attempt \d$/gm);

  // In one pull of twenty, the lower priority's share of one message comes first.
  expect(jobs.slice(0, 2)).toContain('Your code to user@busy.example, attempt 1');
  expect(jobs.toSorted()).toEqual([
    'News to 0@big.example, attempt 1',
    'News to 1@big.example, attempt 1',
    'News to 2@big.example, attempt 1',
    'News to 3@small.example, attempt 1',
    'Weekly digest to staff@example.com, attempt 1',
    'Your code to user@busy.example, attempt 1',
    'Your code to user@busy.example, attempt 2',
  ]);
  expect(jobs.join()).toMatch(/3@small.*1@big/);
  expect(await run('npx headrace scheduled list bulk-mail')).toContain('Rate us');
});

test('the Lambda handlers publish and are pushed to, and a failure is retried alone', async () => {
  const { commands, dev, run } = follow('lambda');
  const { admin, printed } = await dev(commands[0]);
  await admin.publish({ topic: 'sign-ups', messages: [{ body: '{"email":"bob@mail.invalid"}' }] });
  await run(commands[1]);
  expect(await printed('Welcomed ada@example.com')).not.toContain('Welcomed bob');
  await until(async () => {
    const { lag, retrying } = await admin.getLag({ group: 'welcome' });
    return lag === 1 && retrying === 1;
  }, 100);
});

test('the ECS worker finishes its invoice after SIGTERM, and leaves its group', async () => {
  const { commands, shown, dev, run, start } = follow('ecs');
  const { admin } = await dev(commands[0]);
  await run(commands[1]);
  const worker = start(commands[2]);
  await worker.printed('Rendering');
  expect(await worker.finish('SIGTERM')).toBe(shown);
  expect((await admin.getLag({ group: 'renderer' })).lag).toBe(0);
  expect((await admin.listMembers({ group: 'renderer' })).members).toEqual([]);
});

test('the Python producer reaches the worker, stores once after a lost response, and explains a refusal', async () => {
  const { commands, env, dev, run, start } = follow('python');
  const { url, admin } = await dev('npx headrace dev');
  const relay = await relayTo(url);
  relay.intercept = async ({ path }, pass) => {
    const answer = await pass();
    const publishes = relay.seen.filter((each) => each.path.endsWith('/messages'));
    return path.endsWith('/messages') && publishes.length === 1 ? 'drop' : answer;
  };
  env.HEADRACE_URL = relay.url;
  const [first, second] = (await run(commands[0])).trim().split('\n').slice(-2);
  expect((await admin.getLag({ group: 'greeter' })).lag).toBe(2);
  expect(await run('! python3 examples/producer.py absent hello\n:')).toMatch(/404.*absent/);
  expect(relay.seen.filter(({ path }) => path.endsWith('/messages'))).toHaveLength(3);

  env.HEADRACE_URL = url;
  const worker = start(commands[1]);
  await worker.printed('你好');
  expect(await worker.finish('SIGINT')).toBe(`${first} hello\n${second} 你好\n`);
});

test('the incident drill redrives the refunds and replays the payments, with the scopes that it names', async () => {
  const { commands, env, dev, run } = follow('incident');
  const { admin } = await dev(commands[0]);
  // The last two are the service's own.
  const scopes = ['monitor', 'operate:ledger', 'publish:payments', 'consume:ledger'];
  env.HEADRACE_KEY = (await admin.createKey({ name: 'on-call', scopes })).key;
  const output = await run(commands[1]);
  const after = (command: string) => output.split('\n$ headrace ').findLast((step) => step.startsWith(command));
  const booked = (command: string) =>
    after(command)
      .match(/(?<=^Booked payment ).*/gm)
      .sort();

  expect(booked('publish')).toEqual(['1: 9']);
  expect(after('dead-letters count')).toMatch(/2 +Payment \* has a negative amount/);
  expect(after('dead-letters list')).toContain('Payment 3 has a negative amount');
  expect(booked('redrive')).toEqual(['2: -5', '3: -12.5']);
  expect(booked('seek')).toEqual(['1: 9.99', '2: -5', '3: -12.5']);
  expect(after('lag')).toContain('Lag 0');
  expect((await admin.countDeadLetters({ group: 'ledger' })).total).toBe(0);
});

test('an SQS client and the SDK share a queue', async () => {
  const { commands, shown, dev, run } = follow('migrating');
  await dev('npx headrace dev');
  expect(await run(commands[0])).toBe(shown);
});
