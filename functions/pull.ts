import { withGroup } from '../shared/catalog/lookup.ts';
import type { Context } from '../shared/context/context.ts';
import { pullRoutes } from '../shared/contract/delivery.ts';
import { readRoutes } from '../shared/contract/messages.ts';
import { pull } from '../shared/delivery/pull/pull.ts';
import { readPartition } from '../shared/log/read-partition.ts';
import { admitConsumer } from '../shared/members/admission.ts';
import { applicationVersion, clientLabels } from './http/client-labels.ts';
import { endpoints } from './http/endpoint.ts';
import { apiHandler, type HttpHandler } from './http/handler.ts';

export const pullEndpoints = endpoints(
  { ...pullRoutes, ...readRoutes },
  {
    pull: ({ context, caller, address, params, headers, body, wantsFrame }) => {
      const arrivedAt = context.clock.now();
      return withGroup(context, params.group, async () => {
        const waitedSeconds = Math.floor((context.clock.now() - arrivedAt) / 1000);
        const request = { ...body, waitSeconds: Math.max(0, body.waitSeconds - waitedSeconds), utf8Bodies: wantsFrame };
        return pull(context, await admitConsumer(context, params.group, address), request, {
          ...clientLabels(headers),
          version: applicationVersion(headers),
          address,
          caller: caller.name,
        });
      });
    },
    readPartition: ({ context, params, query }) => readPartition(context, params.topic, params.partition, query),
  },
);

export function pullHandler(context: Context): HttpHandler {
  return apiHandler(context, pullEndpoints);
}
