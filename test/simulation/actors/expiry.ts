/** What the actors add in a run that has `expiry`. In other runs they draw no random number here. */
import { requireGroup } from '../../../shared/catalog/lookup.ts';
import type { Context } from '../../../shared/context/context.ts';
import { isoTime } from '../../../shared/contract/fields.ts';
import type { NewMessage } from '../../../shared/contract/messages.ts';
import { measureLag } from '../../../shared/delivery/cursor/lag.ts';
import { dropExpired } from '../../../shared/delivery/pull/drop-expired.ts';
import type { Actor, Stage } from './actor.ts';

/** Longer than any run, so that these messages must be delivered. */
const FAR_SECONDS = 86_400;

export function someExpiry({ plan, random, now }: Stage): Pick<NewMessage, 'expiresInSeconds' | 'expiresAt'> {
  if (!plan.expiry || random.chance(0.4)) return {};
  if (random.chance(0.3)) return { expiresAt: isoTime(now() + random.integer(-1000, 12_000)) };
  return { expiresInSeconds: random.pick([1, 2, 4, 8, FAR_SECONDS]) };
}

export function releaseDelay({ plan, random }: Stage): number | undefined {
  return plan.expiry ? random.pick([undefined, 1, 4]) : undefined;
}

export const expiryOperations = {
  dropExpired: async (context: Context, request: { group: string }) => {
    const group = await requireGroup(context, request.group);
    return { dropped: await dropExpired(context, group, await measureLag(context, group)) };
  },
};

/** The statistics job's part in expiry, beside consumers that drop the same messages. */
export const expiredDropper: Actor = {
  ends: true,
  async run({ plan, random, call, calm, pause, logEvent }) {
    while (plan.expiry && !calm()) {
      await pause(4000);
      const answer = await call('statistics', 'dropExpired', { group: random.pick(plan.groups).name });
      if (answer?.dropped) logEvent('expired messages dropped by the job');
    }
  },
};
