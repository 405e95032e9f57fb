import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { connect, webhookReceiver } from '../../client/node.ts';
import { FORMAT_VERSION } from '../../client/spool/format.ts';
import type { LocalQueueOptions } from '../../infra/local/runtime.ts';
import { systemClock } from '../../shared/lib/clock.ts';
import { FORMAT } from '../../shared/storage/schema.ts';
import { STORAGE_VERSION } from '../../shared/storage/storage-version.ts';
import { sqsAt } from '../sqs/client.ts';
import { listening } from '../support/endpoints.ts';
import { startQueue } from '../support/local.ts';
import { temporaryFolder } from '../support/process.ts';

export const FIXTURES = 'test/fixtures';
/** Named for the formats of the items and of the spool, and for the storage version: each new one needs a folder. */
export const CURRENT = join(FIXTURES, `format-${FORMAT}.${FORMAT_VERSION}-storage-${STORAGE_VERSION}`);

/**
 * A local queue on the folder `data`, whose clock starts at `startAt` whatever today is, so that nothing in a fixture
 * ever expires. The clock stands still if `frozen`. No job runs unless it is asked to.
 */
export async function openSession(
  data: string,
  startAt: number,
  { frozen, ...options }: LocalQueueOptions & { frozen?: boolean } = {},
) {
  let offsetMs = startAt - Date.now();
  const now = () => (frozen ? startAt : Date.now() + offsetMs);
  const local = await startQueue({ ...options, data, clock: { ...systemClock, now } });
  const sdk = connect({ url: local.url, key: local.adminKey });
  const closers = [local.stop];
  return {
    ...local,
    sdk,
    admin: sdk.admin,
    now,
    advance(seconds: number) {
      offsetMs += seconds * 1000;
    },
    async runJob(job: string) {
      let status = await sdk.admin.runJob({ job });
      while (status.running) status = await systemClock.sleep(100).then(() => sdk.admin.getJob({ job }));
      if (status.lastRun.error) throw new Error(`The job ${job} failed: ${status.lastRun.error}`);
    },
    sqs(credentials) {
      const client = sqsAt(local.url, credentials);
      client.middlewareStack.add((next) => (args) => {
        client.config.systemClockOffset = offsetMs;
        return next(args);
      });
      closers.push(async () => client.destroy());
      return client;
    },
    /** Points a push group at a new receiver until it has no lag, and answers what arrived under a valid signature. */
    async pushAll(group: string, secret: string) {
      const arrived = [];
      const toleranceSeconds = Math.ceil(Math.abs(offsetMs) / 1000) + 3600;
      const { listener } = webhookReceiver((message) => void arrived.push(message), { secret, toleranceSeconds });
      const receiver = await listening(createServer(listener));
      closers.push(receiver.close);
      await sdk.admin.updateGroup({ group, push: { url: receiver.url } });
      await sdk.admin.resume({ group });
      for (const giveUpAt = now() + 60_000; (await sdk.admin.getLag({ group })).lag > 0; await systemClock.sleep(100))
        if (now() > giveUpAt)
          throw new Error(`Not all was pushed: ${JSON.stringify(await sdk.admin.getPushStatus({ group }))}`);
      await sdk.admin.pause({ group });
      return arrived;
    },
    async stop() {
      for (const close of closers) await close();
    },
  };
}

export type Session = Awaited<ReturnType<typeof openSession>>;

/** Opening changes a folder, so only a copy is ever opened. */
export async function openCopy(fixture: string, startAt: number, options = {}) {
  const copy = temporaryFolder();
  cpSync(fixture, copy.path, { recursive: true });
  const session = await openSession(join(copy.path, 'data'), startAt, options);
  return { ...session, spool: join(copy.path, 'spool'), stop: () => session.stop().finally(copy.remove) };
}
