import { currentGroup, withGroup } from '../shared/catalog/lookup.ts';
import type { Context } from '../shared/context/context.ts';
import { settleRoutes } from '../shared/contract/delivery.ts';
import { servedSettings } from '../shared/delivery/consumer-settings.ts';
import { ack } from '../shared/delivery/settle/ack.ts';
import { extend } from '../shared/delivery/settle/extend.ts';
import { leave } from '../shared/delivery/settle/leave-group.ts';
import { start } from '../shared/delivery/settle/report-start.ts';
import { type Disposition, returnMessages } from '../shared/delivery/settle/return-messages.ts';
import { wakeForFreedKeys } from '../shared/delivery/settle/wake-for-freed-keys.ts';
import { admitConsumer } from '../shared/members/admission.ts';
import type { GroupRecord } from '../shared/model/records.ts';
import { wakeOneMember } from '../shared/wakeups/wake.ts';
import { ticketEndpoints } from './endpoints/wakeups.ts';
import { type Call, type Endpoint, endpoints } from './http/endpoint.ts';
import { apiHandler, type HttpHandler } from './http/handler.ts';

type Nack = Call<typeof settleRoutes.nack>;

function groupOf({ context, params, address }: Pick<Nack, 'context' | 'params' | 'address'>): Promise<GroupRecord> {
  return admitConsumer(context, params.group, address);
}

function givingBack(outcome: Disposition['outcome']): (call: Nack) => Promise<{ stale: string[] }> {
  return async (call) => {
    const { receipts, ...disposition } = call.body;
    const group = await groupOf(call);
    const stale = await returnMessages(call.context, group, receipts, { ...disposition, outcome });
    if (outcome === 'rejected') await wakeForFreedKeys(call.context, group);
    return { stale };
  };
}

const settleEndpoints = endpoints(settleRoutes, {
  ack: async (call) => {
    const group = await groupOf(call);
    const stale = await ack(call.context, group, call.body.receipts);
    await wakeForFreedKeys(call.context, group);
    return { stale };
  },
  nack: givingBack('nacked'),
  reject: givingBack('rejected'),
  release: givingBack('released'),
  extend: async (call) => {
    const group = await groupOf(call);
    const stale = await extend(call.context, group, call.body);
    return call.body.report ? { stale, ...servedSettings(group) } : { stale };
  },
  start: async (call) => {
    const group = await groupOf(call);
    const stale = await start(call.context, group, call.body);
    if (call.body.ack?.length) await wakeForFreedKeys(call.context, group);
    return { stale };
  },
  leave: async (call) => {
    // Leaving has no receipt that would show the cached group to be an earlier one.
    const group = await currentGroup(call.context, await groupOf(call), 'fresh');
    const released = await leave(call.context, group, call.body.consumer, call.body.session);
    if (released > 0) await wakeOneMember(call.context, group);
    return { released };
  },
});

const groupEndpoints = settleEndpoints.map(
  (endpoint): Endpoint => ({
    ...endpoint,
    answer: (call) => {
      const { group } = call.params as unknown as Nack['params'];
      return withGroup(call.context, group, () => endpoint.answer(call));
    },
  }),
);

export const ackEndpoints = [...groupEndpoints, ...ticketEndpoints];

export function ackHandler(context: Context): HttpHandler {
  return apiHandler(context, ackEndpoints);
}
