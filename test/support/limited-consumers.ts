import { requireGroup } from '../../shared/catalog/lookup.ts';
import { pullRoutes } from '../../shared/contract/delivery.ts';
import { pull } from '../../shared/delivery/pull/pull.ts';

const ROUND_TRIP_MS = 20;
const IDLE_MS = 1000;

/** A pull's whole response. */
export async function ask(context, request = {}) {
  const group = await requireGroup(context, 'billing', 'cached');
  return pull(context, group, pullRoutes.pull.body.parse({ consumer: 'worker', ...request }));
}

/**
 * Consumers of `billing` on virtual time, spread over `contexts`, that come back when they are told to. Returns when each
 * message was delivered, in seconds from the start.
 */
export async function consumeFor({ clock }, contexts, { consumers, seconds, jobMs = 0, ...request }) {
  const startedAt = clock.now();
  const times = [];
  let pulls = 0;
  const consume = async (n) => {
    for (let ack = []; clock.now() - startedAt < seconds * 1000; ) {
      const context = contexts[pulls++ % contexts.length];
      const { messages, retryAfterSeconds } = await ask(context, {
        consumer: `c${n}`,
        ack,
        leaseSeconds: 600,
        ...request,
      });
      ack = messages.map(({ receipt }) => receipt);
      times.push(...messages.map(() => (clock.now() - startedAt) / 1000));
      await clock.sleep(
        ROUND_TRIP_MS + (retryAfterSeconds ? retryAfterSeconds * 1000 : ack.length > 0 ? jobMs : IDLE_MS),
      );
    }
  };
  await Promise.all(Array.from({ length: consumers }, (_, n) => consume(n)));
  return { times: times.filter((time) => time < seconds), pulls };
}
