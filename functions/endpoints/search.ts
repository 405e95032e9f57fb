import { requireGroup, requireTopic } from '../../shared/catalog/lookup.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { searchRoutes } from '../../shared/contract/search.ts';
import { renderMessage, renderStoredMessage } from '../../shared/model/render-message.ts';
import { publish } from '../../shared/publish/publish.ts';
import { listDeliveries } from '../../shared/search/delivery-trace.ts';
import { findById, findByOffset } from '../../shared/search/find-message.ts';
import { listStates } from '../../shared/search/message-states.ts';
import { searchMessages } from '../../shared/search/search-messages.ts';
import { endpoints } from '../http/endpoint.ts';

export const searchEndpoints = endpoints(searchRoutes, {
  searchMessages: async ({ context, params, query }) =>
    searchMessages(context, await requireTopic(context, params.topic), query),
  getMessage: async ({ context, params }) => {
    const found = await findById(context, await requireTopic(context, params.topic), params.id);
    return 'envelope' in found ? renderMessage(found) : found;
  },
  getMessageAt: async ({ context, params: { topic, partition, offset } }) =>
    renderStoredMessage(
      await findByOffset(context, await requireTopic(context, topic), partition, offset),
      topic,
      partition,
    ),
  listMessageStates: async ({ context, caller, params, query }) => {
    const topic = await requireTopic(context, params.topic);
    return listStates(context, caller, topic, await findById(context, topic, params.id), query);
  },
  getMessageTrace: async ({ context, caller, params }) => {
    const group = await requireGroup(context, params.group);
    return { tracing: group.settings.tracing, deliveries: await listDeliveries(context, caller, group, params) };
  },
  sendTestMessages: async ({ context, params, headers, body }) => {
    if (!context.deployment.settings.sendTool) {
      throw new HeadraceError(
        'forbidden',
        'The send tool is off. Set sendTool in the deployment, or publish with a key.',
      );
    }
    const idempotencyKey = headers['idempotency-key'];
    return { results: await publish(context, params.topic, body.messages, { idempotencyKey, rateLimited: true }) };
  },
});
