import { createCron, deleteCron, updateCron } from '../../../shared/admin/crons/commands.ts';
import type { Context } from '../../../shared/context/context.ts';
import { HeadraceError, hasCode } from '../../../shared/contract/errors.ts';
import { runCrons } from '../../../shared/crons/run-crons.ts';
import { system } from '../../../shared/model/principal.ts';
import type { Stage } from './actor.ts';

export const CRON_TOPIC = 'ticks';
export const CRON_GROUP = 'tick-readers';
export const MINUTE = 60_000;
/** Longer than a write can be on its way, and than clocks disagree. */
const SETTLED_MS = 15_000;

/** What a cron is to be. The body names this version of it. */
export interface CronState {
  readonly name: string;
  readonly step: 'create' | 'update' | 'delete';
  readonly everyMinutes: number;
  readonly paused: boolean;
  readonly body: string;
}

export const cronOperations = {
  async setCron(context: Context, { name, step, everyMinutes, paused, body }: CronState) {
    const key = { topic: CRON_TOPIC, name };
    const cron = { ...key, cron: `*/${everyMinutes} * * * *`, paused, message: { body, key: body } };
    try {
      if (step === 'delete') await deleteCron(context, system, key);
      else await (step === 'create' ? createCron : updateCron)(context, system, cron);
    } catch (error) {
      // An earlier try has done it.
      if (step === 'update' || !hasCode(error, 'already_exists', 'not_found')) throw error;
    }
    return {};
  },
  runCrons: (context: Context, _request: object) => runCrons(context).then(() => ({})),
};

/** Creates, changes, pauses and deletes one cron, often just as a tick falls due. Each step is repeated until it works. */
export async function cronOwner({ random, send, sleep, now, calm }: Stage, name: string): Promise<void> {
  for (let version = 0, exists = false; !calm(); version++) {
    const step = !exists ? 'create' : random.chance(0.1) ? 'delete' : 'update';
    const state = { everyMinutes: random.pick([1, 1, 2]), paused: random.chance(0.2), body: `${name}.${version}` };
    for (;;) {
      const { response, error } = await send('cron-owner', 'setCron', { name, step, ...state });
      if (response) break;
      if (error instanceof HeadraceError && !error.retryable) return;
      await sleep(200);
    }
    exists = step !== 'delete';
    await sleep(SETTLED_MS + random.integer(0, MINUTE));
    if (random.chance(0.5)) await sleep(MINUTE - (now() % MINUTE) + random.integer(-300, 1500));
  }
}

/** The minute job, at one second of every minute. Among faults, a run may be lost or come twice. */
export async function cronSchedule({ random, call, sleep, calm }: Stage): Promise<never> {
  await sleep(random.pick([0, 500, 57_000, random.integer(0, MINUTE)]));
  for (;;) {
    const runs = calm() ? 1 : random.pick([0, 1, 1, 2, 2]);
    for (let run = 0; run < runs; run++) void call('schedule', 'runCrons', {});
    await sleep(MINUTE);
  }
}

/** Its pulls also void the slots that a run has left empty. */
export async function cronConsumer({ call, sleep }: Stage): Promise<never> {
  for (let ack: string[] = []; ; await sleep(10_000)) {
    const pulled = await call('tick-reader', 'pull', { group: CRON_GROUP, consumer: 'c', leaseSeconds: 15, ack });
    ack = pulled?.messages.map(({ receipt }) => receipt) ?? [];
  }
}
