import { setTimeout as sleep } from 'node:timers/promises';
import { events } from './events.ts';
import { median, together } from './http.ts';
import { openBullMq, openHeadrace, RETRY_SECONDS, startLocal, startRedis } from './job-queues.ts';

const WARM_UP_JOBS = 100;
const INSTANT_JOBS = 2000;
/** Eight seconds of work, which outlasts the urgent jobs. */
const SLOW_JOBS = 1600;
const SLOW_MS = 100;
const SAMPLES = 20;
const SAMPLE_EVERY_MS = 130;
const DELAY_SECONDS = 1;
const GIVE_UP_MS = 120_000;

const orders = events(100).map((event) => JSON.parse(event));

/** One job workload, run by 20 workers on BullMQ and on the local queue. */
export async function benchBullMq() {
  const redis = await startRedis();
  let local = null;
  try {
    local = await startLocal();
    const peers = {
      BullMQ: (name, handle) => openBullMq(redis, name, handle),
      Headrace: (name, handle) => openHeadrace(local, name, handle),
      'Headrace, no prefetch': (name, handle) => openHeadrace(local, `${name}-2`, handle, { prefetch: false }),
    };
    const table = {};
    for (const [peer, open] of Object.entries(peers))
      for (const [row, figure] of Object.entries(await runWorkload(open)))
        table[row] = { ...table[row], [peer]: figure };
    return table;
  } finally {
    await Promise.all([redis.stop(), local?.stop()]);
  }
}

async function runWorkload(open) {
  const records = [];
  const [instant, delayed] = await withQueue(open, 'instant', {}, records, async ({ add, drain, sample }) => {
    const added = await add(INSTANT_JOBS);
    await drain();
    return [added, await sample({ delaySeconds: DELAY_SECONDS, failsOnce: true })];
  });
  const [slow, urgent] = await withQueue(open, 'slow', { ms: SLOW_MS }, records, async ({ add, sample }) => {
    const added = await add(SLOW_JOBS);
    await sleep(500);
    return [added, await sample({ urgent: true })];
  });

  const perSecond = (jobs) =>
    Math.round((1000 * jobs.length) / (Math.max(...jobs.map(({ completedAt }) => completedAt[0])) - jobs[0].dueAt));
  const waitMs = ({ dueAt, startedAt }) => startedAt[0] - dueAt;
  const retryLateMs = ({ startedAt }) => startedAt[1] - startedAt[0] - 1000 * RETRY_SECONDS;
  const spread = (values) => `${Math.round(median(values))} (${Math.round(Math.max(...values))})`;
  return {
    'instant jobs a second': perSecond(instant),
    '100 ms jobs a second': perSecond([...slow, ...urgent]),
    'urgent job starts, median (most) ms': spread(urgent.map(waitMs)),
    'delayed job is late, median (most) ms': spread(delayed.map(waitMs)),
    'retry is late, median (most) ms': spread(delayed.map(retryLateMs)),
    'jobs completed': records.length,
    'completed twice': records.filter(({ completedAt }) => completedAt.length > 1).length,
  };
}

/**
 * Runs `use` on a new queue with warm workers, whose jobs take `ms`, and then checks that every job has completed.
 * `records` gains, for each job, when it was due, when each attempt started, and when it completed.
 */
async function withQueue(open, name, { ms = 0 }, records, use) {
  const queue = await open(name, async ({ id, failsOnce }, attempt) => {
    records[id].startedAt.push(performance.now());
    if (failsOnce && attempt === 1) throw new Error('The first attempt fails.');
    if (ms) await sleep(ms);
    records[id].completedAt.push(performance.now());
  });

  async function add(count, { failsOnce, ...options } = {}) {
    const dueAt = performance.now() + 1000 * (options.delaySeconds ?? 0);
    const ids = Array.from({ length: count }, (_, n) => records.length + n);
    for (const id of ids) records[id] = { dueAt, startedAt: [], completedAt: [] };
    const jobs = ids.map((id) => ({ id, failsOnce, order: orders[id % orders.length] }));
    await queue.add(jobs, options);
    return ids.map((id) => records[id]);
  }

  async function drain() {
    const giveUpAt = performance.now() + GIVE_UP_MS;
    const left = () => records.filter(({ completedAt }) => completedAt.length === 0).length;
    for (; left() > 0 || (await queue.unfinished()) > 0; await sleep(100))
      if (performance.now() > giveUpAt)
        throw new Error(`${left()} jobs did not complete, and the server holds ${await queue.unfinished()}.`);
  }

  const sample = async (options) =>
    (await together(SAMPLES, (n) => sleep(n * SAMPLE_EVERY_MS).then(() => add(1, options)))).flat();

  try {
    await add(WARM_UP_JOBS);
    await drain();
    const result = await use({ add, drain, sample });
    await drain();
    return result;
  } finally {
    await queue.close();
  }
}
