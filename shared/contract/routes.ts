import { alertRoutes } from './alerts.ts';
import { auditRoutes } from './audit.ts';
import { cronRoutes } from './crons.ts';
import { deadLetterRoutes } from './dead-letters.ts';
import { pullRoutes, settleRoutes } from './delivery.ts';
import { filterRoutes } from './filters.ts';
import { groupRoutes } from './groups.ts';
import { jobRoutes } from './jobs.ts';
import { keyRoutes } from './keys.ts';
import { memberRoutes } from './members.ts';
import { publishRoutes, readRoutes } from './messages.ts';
import { partitionRoutes } from './partitions.ts';
import { peopleRoutes } from './people.ts';
import { positionRoutes } from './positions.ts';
import { pushRoutes } from './push.ts';
import { reportRoutes } from './reports.ts';
import { retryRoutes } from './retries.ts';
import { scheduledRoutes } from './scheduled.ts';
import { searchRoutes } from './search.ts';
import { serviceRoutes } from './service.ts';
import { statusRoutes } from './status.ts';
import { storeRoutes } from './stores.ts';
import { subscriptionRoutes } from './subscriptions.ts';
import { syncRoutes } from './sync.ts';
import { taskRoutes } from './tasks.ts';
import { topicRoutes } from './topics.ts';
import { wakeupRoutes } from './wakeups.ts';

/** Every route by the name of its operation. The stack, the local gateway, the SDK and OpenAPI all read this. */
export const routes = {
  ...serviceRoutes,
  ...publishRoutes,
  ...readRoutes,
  ...pullRoutes,
  ...settleRoutes,
  ...wakeupRoutes,
  ...topicRoutes,
  ...groupRoutes,
  ...subscriptionRoutes,
  ...positionRoutes,
  ...memberRoutes,
  ...keyRoutes,
  ...deadLetterRoutes,
  ...taskRoutes,
  ...retryRoutes,
  ...scheduledRoutes,
  ...cronRoutes,
  ...searchRoutes,
  ...filterRoutes,
  ...pushRoutes,
  ...alertRoutes,
  ...peopleRoutes,
  ...auditRoutes,
  ...syncRoutes,
  ...partitionRoutes,
  ...storeRoutes,
  ...jobRoutes,
  ...reportRoutes,
  ...statusRoutes,
} as const;

export type Operation = keyof typeof routes;
