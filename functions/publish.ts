import type { Context } from '../shared/context/context.ts';
import { publishRoutes } from '../shared/contract/messages.ts';
import { recordProducer } from '../shared/monitoring/producers.ts';
import { publish } from '../shared/publish/publish.ts';
import { clientLabels } from './http/client-labels.ts';
import { endpoints } from './http/endpoint.ts';
import { apiHandler, type HttpHandler } from './http/handler.ts';

export const publishEndpoints = endpoints(publishRoutes, {
  publish: async ({ context, caller, address, params, headers, body }) => {
    const results = await publish(context, params.topic, body.messages, {
      idempotencyKey: headers['idempotency-key'],
      sentAt: body.sentAt,
      rateLimited: true,
    });
    await recordProducer(context, params.topic, { ...clientLabels(headers), address, caller: caller.name });
    return { results };
  },
});

export function publishHandler(context: Context): HttpHandler {
  return apiHandler(context, publishEndpoints);
}
