import * as z from 'zod';
import type { Context } from '../shared/context/context.ts';
import { publishRoutes } from '../shared/contract/messages.ts';
import { recordProducer } from '../shared/monitoring/producers.ts';
import { publish } from '../shared/publish/publish.ts';
import { clientLabels } from './http/client-labels.ts';
import { endpoints } from './http/endpoint.ts';
import { apiHandler, type HttpHandler } from './http/handler.ts';

/** Compiled, the schema checks a batch several times as fast, and gives the same errors. */
const routes = { publish: { ...publishRoutes.publish, body: z.compile(publishRoutes.publish.body) } };

export const publishEndpoints = endpoints(routes, {
  publish: async ({ context, caller, address, params, headers, body, utf8Bodies }) => {
    const results = await publish(context, params.topic, body.messages, {
      idempotencyKey: headers['idempotency-key'],
      sentAt: body.sentAt,
      utf8Bodies,
      rateLimited: true,
    });
    await recordProducer(context, params.topic, { ...clientLabels(headers), address, caller: caller.name });
    return { results };
  },
});

export function publishHandler(context: Context): HttpHandler {
  return apiHandler(context, publishEndpoints);
}
