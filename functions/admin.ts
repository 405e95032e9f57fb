import type { Context } from '../shared/context/context.ts';
import { alertEndpoints } from './endpoints/alerts.ts';
import { auditEndpoints } from './endpoints/audit.ts';
import { cronEndpoints } from './endpoints/crons.ts';
import { deadLetterEndpoints } from './endpoints/dead-letters.ts';
import { filterEndpoints } from './endpoints/filters.ts';
import { groupEndpoints, subscriptionEndpoints } from './endpoints/groups.ts';
import { jobEndpoints } from './endpoints/jobs.ts';
import { keyEndpoints } from './endpoints/keys.ts';
import { memberEndpoints } from './endpoints/members.ts';
import { partitionEndpoints } from './endpoints/partitions.ts';
import { peopleEndpoints } from './endpoints/people.ts';
import { positionEndpoints } from './endpoints/positions.ts';
import { pushEndpoints } from './endpoints/push.ts';
import { reportEndpoints } from './endpoints/reports.ts';
import { retryEndpoints } from './endpoints/retries.ts';
import { scheduledEndpoints } from './endpoints/scheduled.ts';
import { searchEndpoints } from './endpoints/search.ts';
import { serviceEndpoints } from './endpoints/service.ts';
import { statusEndpoints } from './endpoints/status.ts';
import { storeEndpoints } from './endpoints/stores.ts';
import { syncEndpoints } from './endpoints/sync.ts';
import { taskEndpoints } from './endpoints/tasks.ts';
import { topicEndpoints } from './endpoints/topics.ts';
import { withAudit } from './http/auditing.ts';
import { apiHandler, type HttpHandler } from './http/handler.ts';

export const adminEndpoints = [
  ...serviceEndpoints,
  ...topicEndpoints,
  ...groupEndpoints,
  ...subscriptionEndpoints,
  ...positionEndpoints,
  ...memberEndpoints,
  ...keyEndpoints,
  ...deadLetterEndpoints,
  ...taskEndpoints,
  ...retryEndpoints,
  ...scheduledEndpoints,
  ...cronEndpoints,
  ...searchEndpoints,
  ...filterEndpoints,
  ...pushEndpoints,
  ...alertEndpoints,
  ...peopleEndpoints,
  ...auditEndpoints,
  ...syncEndpoints,
  ...partitionEndpoints,
  ...storeEndpoints,
  ...jobEndpoints,
  ...reportEndpoints,
  ...statusEndpoints,
];

export function adminHandler(context: Context): HttpHandler {
  return apiHandler(context, adminEndpoints.map(withAudit));
}
