import { expect } from '@jest/globals';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { noOutbound } from '../../shared/context/outbound.ts';
import { listDeadLetters } from '../../shared/dead-letters/list.ts';
import { system } from '../../shared/model/principal.ts';
import { runPush } from '../../shared/push/runner.ts';
import { openShop } from '../support/shop.ts';
import { HOOK, INVOCATION_MS } from './support.ts';

const functionArn = 'arn:aws:lambda:eu-west-1:123456789012:function:billing';

/**
 * Pushes messages until nothing is left to do, and returns the dead letters. `lambda` is a Lambda handler, and `url`
 * makes a webhook receiver from a secret.
 */
export async function deliverTo({ lambda, url }, messages, subscription = {}, push = {}) {
  const shop = await openShop({
    group: { mode: 'push', push: { ...(lambda ? { functionArn } : { url: HOOK }), ...push } },
    subscription: { retryDelaySeconds: 1, ...subscription },
  });
  await shop.publish(messages);
  const group = await requireGroup(shop.context, 'billing');
  const invoke = async (_arn, payload) => {
    try {
      const reply = await lambda(JSON.parse(payload), { functionName: 'billing-function', functionVersion: '7' });
      return { body: JSON.stringify(reply) };
    } catch ({ name: errorType, message: errorMessage, stack }) {
      return {
        functionError: 'Unhandled',
        body: JSON.stringify({ errorType, errorMessage, trace: stack.split('\n') }),
      };
    }
  };
  const post = async (request) => {
    // The virtual clock would time the call out while WebCrypto checks its signature.
    const replying = url(group.signingSecrets[0].secret).handle(request);
    const { statusCode, body } = await shop.world.clock.standStill(replying);
    return { status: statusCode, body };
  };
  await runPush(shop.world.process({ outbound: { ...noOutbound, invoke, post } }), 'billing', INVOCATION_MS);
  expect((await shop.lag()).lag).toBe(0);
  return (await listDeadLetters(shop.context, system, group, { limit: 1000 })).messages;
}
