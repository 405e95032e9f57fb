import { ask } from './limited-consumers.ts';
import { Meter } from './meter.ts';
import { publishInBatches } from './pull-scenarios.ts';
import { numbered, openShop } from './shop.ts';

const STORAGE_MS = 5;
const ROUND_TRIP_MS = 20;
/** As the SDK waits after its first empty pull. */
const IDLE_MS = 500;

/** Each call takes effect halfway through its time, so that pulls overlap as they do on AWS. */
function slow(dynamodb, clock) {
  const delayed = (operation) => async (input) => {
    await clock.sleep(STORAGE_MS / 2);
    try {
      return await dynamodb[operation](input);
    } finally {
      await clock.sleep(STORAGE_MS / 2);
    }
  };
  return new Proxy(dynamodb, { get: (_, operation) => delayed(operation) });
}

/** Workers that each take one job at a time from a backlog, on virtual time. Returns what a job took, on average. */
export async function compete({ subscription, partitions = 1, workers, jobs, tenants = 100, jobMs = 100 }) {
  const shop = await openShop({ topic: { partitions }, subscription });
  const { world } = shop;
  const { clock } = world;
  await publishInBatches(
    shop,
    numbered(jobs, (n) => ({ key: `tenant-${n % tenants}` })),
  );
  const meter = new Meter();
  const context = world.process({ dynamodb: meter.dynamodb(slow(world.dynamodb, clock)) });
  const startedAt = clock.now();
  // The end of a backlog is left out, since most workers are idle by then.
  const measured = jobs * 0.8;
  let [taken, pulls] = [0, 0];
  let result;
  const work = async (n) => {
    await clock.sleep((n * IDLE_MS) / workers);
    for (let ack = []; taken < measured; ) {
      const { messages } = await ask(context, { consumer: `w${n}`, max: 1, ack, leaseSeconds: 600 });
      ack = messages.map(({ receipt }) => receipt);
      pulls++;
      taken += messages.length;
      if (taken >= measured) result ??= { pulls, usage: meter.usage, ms: clock.now() - startedAt };
      await clock.sleep(ROUND_TRIP_MS + (ack.length > 0 ? jobMs : IDLE_MS));
    }
  };
  await Promise.all(Array.from({ length: workers }, (_, n) => work(n)));
  const each = (total) => Number((total / measured).toFixed(1));
  return {
    perSecond: Math.round((1000 * measured) / result.ms),
    pulls: each(result.pulls),
    conflicts: each(result.usage.failedConditions),
    calls: each(result.usage.dynamodbCalls),
    writeUnits: each(result.usage.writeUnits),
    readUnits: each(result.usage.readUnits),
  };
}
