import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { connect } from '../../client/node.ts';
import { startProcess, temporaryFolder } from '../support/process.ts';
import { together } from './http.ts';

/** Each runs one job at a time. */
const WORKERS = 20;
const ATTEMPTS = 3;
export const RETRY_SECONDS = 1;

/** Debian's `redis-server` on loopback, configured as BullMQ's guide to production advises. */
export async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const folder = temporaryFolder();
  const flags = `--bind 127.0.0.1 --port ${port} --appendonly yes --appendfsync everysec --maxmemory-policy noeviction`;
  const child = spawn('redis-server', [...flags.split(' '), '--dir', folder.path]);
  await new Promise((resolve, reject) => {
    let log = '';
    child.on('error', () => reject(new Error('This benchmark needs redis-server: apt-get install redis-server')));
    child.on('exit', () => reject(new Error(`Redis did not start:\n${log}`)));
    child.stdout.on('data', (text) => {
      log += text;
      if (log.includes('Ready to accept connections')) resolve();
    });
  });
  async function stop() {
    child.kill();
    await once(child, 'exit');
    folder.remove();
  }
  return { port, stop };
}

export async function startLocal() {
  const folder = temporaryFolder();
  const local = await startProcess(folder.path);
  return { ...local, stop: () => local.stop().then(folder.remove) };
}

/** A new BullMQ queue with running workers. A job without a priority comes before all that have one. */
export async function openBullMq({ port }, name, handle) {
  const connections = [];
  const connection = () => {
    connections.push(new Redis({ host: '127.0.0.1', port, maxRetriesPerRequest: null }));
    return connections.at(-1);
  };
  const backoff = { type: 'exponential', delay: RETRY_SECONDS * 1000 };
  const queue = new Queue(name, {
    connection: connection(),
    defaultJobOptions: { attempts: ATTEMPTS, backoff, removeOnComplete: true },
  });
  const run = async (job) => handle(job.data, job.attemptsMade + 1);
  const workers = Array.from({ length: WORKERS }, () => new Worker(name, run, { connection: connection() }));
  return {
    add: (jobs, { urgent = false, delaySeconds = 0 } = {}) =>
      queue.addBulk(
        jobs.map((data) => ({ name, data, opts: { priority: urgent ? 0 : 1, delay: delaySeconds * 1000 } })),
      ),
    unfinished: () => queue.getJobCountByTypes('waiting', 'prioritized', 'delayed', 'active', 'failed'),
    async close() {
      await Promise.all([queue, ...workers].map((each) => each.close()));
      await Promise.all(connections.map((each) => each.quit()));
    },
  };
}

/** The same in Headrace: a topic for each priority, and one group. */
export async function openHeadrace({ url, adminKey }, name, handle, options = {}) {
  const queue = connect({ url, key: adminKey });
  const topicOf = (urgent) => `${name}-${urgent ? 'urgent' : 'normal'}`;
  const settings = { concurrency: 1, maxAttempts: ATTEMPTS, retryDelaySeconds: RETRY_SECONDS };
  await queue.admin.createGroup({ name });
  for (const urgent of [true, false]) {
    await queue.admin.createTopic({ name: topicOf(urgent) });
    await queue.admin.subscribe({ group: name, topic: topicOf(urgent), priority: urgent ? 9 : 0, ...settings });
  }
  const producer = queue.producer();
  const stop = new AbortController();
  const run = (message) => handle(message.json(), message.attempt);
  const working = together(WORKERS, () =>
    queue.consume(name, run, { ...options, signal: stop.signal, onError: () => {} }),
  );
  return {
    add: (jobs, { urgent = false, delaySeconds } = {}) =>
      Promise.all(jobs.map((json) => producer.send({ topic: topicOf(urgent), json, delaySeconds }))),
    async unfinished() {
      const { lag } = await queue.admin.getLag({ group: name });
      return lag + (await queue.admin.listDeadLetters({ group: name })).messages.length;
    },
    async close() {
      stop.abort();
      await Promise.all([working, producer.close()]);
    },
  };
}
