import { subscriptionEntity } from '../../shared/audit/entities.ts';
import { type AuditEvent, audited } from '../../shared/audit/record.ts';
import type { Route } from '../../shared/contract/route.ts';
import type { JsonObject } from '../../shared/lib/deep-equal.ts';
import { cronEntity } from '../../shared/model/cron.ts';
import type { Endpoint } from './endpoint.ts';

/** These are sent by POST, and leave the queue as it was. */
const CHANGING_NOTHING = new Set(['verifyStore', 'demonstrateConsistencyCheck', 'tryFilter']);

/** The endpoint, recording each call that may change something. A route needs to do nothing for this. */
export function withAudit(endpoint: Endpoint): Endpoint {
  const { operation, route, answer } = endpoint;
  if (route.method === 'GET' || CHANGING_NOTHING.has(operation)) return endpoint;
  return {
    ...endpoint,
    answer: (call) => {
      const { params, query, body } = call as Partial<Record<'params' | 'query' | 'body', JsonObject>>;
      const request = { ...query, ...body, ...params };
      if (request.dryRun === true) return answer(call);
      const event = { action: operation, ...subjectOf(route, request), address: call.address, request };
      return audited(call.context, call.caller, event, () => answer(call));
    },
  };
}

/** A path reads `/v1/<kinds>/{name}/...`. What is being created is named in the body, or else in the response. */
function subjectOf({ path }: Route, request: JsonObject): Pick<AuditEvent, 'kind' | 'entity'> {
  const [, , kinds = '', step = '', part] = path.split('/');
  if (part === 'subscriptions' && typeof request.topic === 'string') {
    return { kind: 'subscription', entity: subscriptionEntity(String(request.group), request.topic) };
  }
  if (part === 'crons') return { kind: 'cron', entity: cronEntity(String(request.topic), String(request.name)) };
  const kind = kinds.replace(/s$/, '');
  const name = step.startsWith('{') ? request[step.slice(1, -1)] : kind === 'key' ? undefined : request.name;
  return { kind, entity: name === undefined ? undefined : String(name) };
}
