import { functions } from '../../functions/manifest.ts';
import { createCron } from '../../shared/admin/crons/commands.ts';
import { createTopic } from '../../shared/admin/topics/commands.ts';
import { runCrons } from '../../shared/crons/run-crons.ts';
import { system } from '../../shared/model/principal.ts';
import { prices } from '../../shared/monitoring/reports/prices.ts';
import { openLimitedShop } from '../capacity/service.ts';
import { dollars, Meter } from '../support/meter.ts';
import { monthOfJobs, quietTopics } from '../support/quiet-cost.ts';
import { openShop } from '../support/shop.ts';

const MINUTE = 60_000;
const message = { body: 'x'.repeat(100) };
const addCron = (context, topic, name, cron) =>
  createCron(context, system, { topic, name, cron, message }, { counted: true });

/** Storage for one message a minute, sent by a cron or by a producer. */
async function perMessage(byCron: boolean) {
  const shop = await openShop();
  const { world } = shop;
  if (byCron) await addCron(shop.context, 'orders', 'tick', '* * * * *');
  const meter = new Meter();
  const process = shop.process({ dynamodb: meter.dynamodb(world.dynamodb) });
  for (let minute = 0; minute < 100; minute++) {
    await world.advance(MINUTE);
    await (byCron ? runCrons(process.context) : process.publish([message]));
  }
  const { usage } = meter;
  const what = byCron ? 'a tick' : 'a plain publish';
  return { what, calls: usage.dynamodbCalls / 100, dollars: `${(dollars(usage) * 1e4).toFixed(2)} a million` };
}

/** What a cron adds to all the jobs, which visit a topic after each of its messages. Nobody subscribes. */
async function perMonth() {
  const rows = [];
  let none: { calls: number; total: number };
  for (const cron of [undefined, '@yearly', '@hourly', '* * * * *']) {
    const { world } = await quietTopics(0);
    await createTopic(world.process(), system, { name: 'orders' });
    if (cron) await addCron(world.process(), 'orders', 'tick', cron);
    const month = await monthOfJobs({ world }, 6);
    none ??= month;
    const added = {
      calls: Math.round(month.calls - none.calls),
      dollars: `${(month.total - none.total).toFixed(4)} a month`,
    };
    if (cron) rows.push({ what: `"${cron}", all jobs`, ...added });
  }
  return rows;
}

/** 1,000 crons of one partition that are due at once, under DynamoDB's limits, with the job at a second of its minute. */
async function atMidnight(second: number) {
  const shop = await openLimitedShop();
  const { world } = shop;
  for (let n = 0; n < 1000; n++) await addCron(shop.context, 'orders', `cron-${n}`, '@daily');
  const midnight = Math.ceil(world.clock.now() / 86_400_000) * 86_400_000;
  shop.limit();
  const { context } = shop.timed();
  const calls = world.record(context);
  let runMs = 0;
  for (const startAt of [-MINUTE, 0].map((ms) => midnight + ms + second * 1000)) {
    await world.advance(startAt - world.clock.now());
    await runCrons(context);
    runMs += world.clock.now() - startAt;
  }
  const times = (await shop.drain()).map(({ publishedAt }) => Date.parse(publishedAt) - midnight);
  const lambda = (runMs / 1000) * (functions.jobs.memoryMb / 1024) * prices.gbSecond;
  return {
    what: `${times.length} at once, job at second ${second}`,
    calls: calls.length,
    dollars: `${lambda.toFixed(5)} for Lambda`,
    'last, s': (Math.max(...times) / 1000).toFixed(1),
  };
}

export async function benchCron() {
  const rows: object[] = [await perMessage(false), await perMessage(true), ...(await perMonth())];
  for (const second of [0, 14, 59]) rows.push(await atMidnight(second));
  return rows;
}
