import type { ConnectionResult } from '../../functions/connections.ts';
import { createHandlers } from '../../functions/handlers.ts';
import { logEvent } from '../../functions/logging.ts';
import { localOutbound } from '../../functions/outbound/local.ts';
import { pushHandler } from '../../functions/push.ts';
import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { bestEffort, type Context, createContext } from '../../shared/context/context.ts';
import type { Outbound } from '../../shared/context/outbound.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { matchPath } from '../../shared/contract/route.ts';
import { serviceRoutes } from '../../shared/contract/service.ts';
import { type Clock, systemClock } from '../../shared/lib/clock.ts';
import {
  type Deployment,
  type DeploymentSettings,
  deployment as deploymentSchema,
} from '../../shared/model/deployment.ts';
import type { Blobs } from '../../shared/storage/blobs.ts';
import type { DynamoDb } from '../../shared/storage/dynamodb.ts';
import type { StoreDeclaration } from '../../shared/storage/schema.ts';
import { allowNewShapes } from '../../shared/storage/storage-version.ts';
import { DataFolder } from './data-folder.ts';
import { dispatch } from './dispatch.ts';
import { type Responder, startGateway } from './gateway.ts';
import { Invoker } from './invoker.ts';
import { withPortal } from './portal.ts';
import { repeat, runSchedules } from './schedules.ts';
import { type Endpoints, type LocalStorage, openLocalStorage } from './storage.ts';
import { localTables, PREFIX } from './tables.ts';
import { WAKEUP_PATH, WebSocketApi } from './websocket-api.ts';

const MIN_ADMIN_KEY_CHARACTERS = 16;
const TIDY_EVERY_MINUTES = 60;
/** How long requests and jobs get to finish once the queue is stopping. Cutting them off is as safe as a crash. */
const GRACE_MS = 3000;

export interface LocalQueueOptions extends Endpoints {
  /** @default 0, any free port */
  readonly port?: number;
  /** An IP address. @default 127.0.0.1 */
  readonly host?: string | undefined;
  /** The data folder. @default a temporary one, removed by `stop` */
  readonly data?: string;
  /** At least 16 characters. @default one made and kept in the data folder */
  readonly adminKey?: string;
  /** Here `sendTool` and `loopbackTargets` default to true. */
  readonly settings?: Partial<DeploymentSettings>;
  readonly oidc?: Deployment['oidc'];
  /** Stores besides the default ones. The data folder remembers them. */
  readonly stores?: readonly StoreDeclaration[];
  /** Whether jobs run by the clock. @default true */
  readonly schedules?: boolean;
  readonly clock?: Clock;
  /** The push function's, which must tell the same time. @default `clock` */
  readonly pushClock?: Clock;
  /** Puts faults or meters in front of the tables. */
  readonly wrapDynamoDb?: (dynamodb: DynamoDb) => DynamoDb;
  readonly wrapBlobs?: (blobs: Blobs) => Blobs;
  readonly wrapOutbound?: (outbound: Outbound) => Outbound;
}

export interface LocalQueue {
  readonly url: string;
  readonly adminKey: string;
  /** A revoked key stays revoked. The queue runs all the same, for its other keys. */
  readonly adminKeyRevoked: boolean;
  readonly context: Context;
  /** Closes the wake-up connections, so that idle consumers pull again at once. */
  disconnectWaiters(): void;
  /** Ends long polls, lets other requests finish, and frees the port and the data folder. It may be called again. */
  stop(): Promise<void>;
}

/**
 * Runs the deployed functions in this process, behind a gateway, and resolves once they accept requests.
 *
 * @example
 * const { url, adminKey, stop } = await startLocalQueue({ data: '.headrace' });
 */
export async function startLocalQueue(options: LocalQueueOptions = {}): Promise<LocalQueue> {
  const folder = new DataFolder(options.data);
  let storage: LocalStorage | undefined;
  try {
    const adminKey = options.adminKey ?? folder.adminKey();
    if (adminKey.length < MIN_ADMIN_KEY_CHARACTERS) {
      const source = options.adminKey === undefined ? `in ${folder.adminKeyFile}` : '(HEADRACE_ADMIN_KEY)';
      const detail = `The admin key ${source} is too short. Give at least ${MIN_ADMIN_KEY_CHARACTERS} characters.`;
      throw new HeadraceError('invalid_request', detail);
    }
    const stores = folder.stores(options.stores ?? []);
    const deployment = localDeployment(stores, options);
    storage = await openLocalStorage(folder, deployment, options);
    folder.rememberStores(stores);
    folder.removeAbandonedBlobs();
    return await serve(folder, storage, deployment, { ...options, adminKey });
  } catch (error) {
    await storage?.close?.();
    folder.release();
    throw error;
  }
}

function localDeployment(stores: readonly StoreDeclaration[], { oidc, settings }: LocalQueueOptions): Deployment {
  return deploymentSchema.parse({
    name: 'local',
    tables: localTables(stores),
    bucket: `${PREFIX}blobs`,
    functionPrefix: PREFIX,
    wakeupUrl: WAKEUP_PATH,
    oidc,
    settings: { sendTool: true, loopbackTargets: true, ...settings },
  });
}

async function serve(
  folder: DataFolder,
  storage: LocalStorage,
  deployment: Deployment,
  options: LocalQueueOptions & { readonly adminKey: string },
): Promise<LocalQueue> {
  const { port = 0, host, adminKey, schedules = true, clock, wrapDynamoDb, wrapBlobs, wrapOutbound } = options;
  const outbound = localOutbound(deployment);
  const stopper = new AbortController();
  const context = createContext({
    deployment,
    outbound: wrapOutbound?.(outbound) ?? outbound,
    dynamodb: wrapDynamoDb?.(storage.dynamodb) ?? storage.dynamodb,
    blobs: wrapBlobs?.(storage.blobs) ?? storage.blobs,
    wake: async (wakeup) => invoker.wake(wakeup),
    postToConnection: async (connectionId, text) => webSockets.post(connectionId, text),
    clock,
    logEvent,
    stopping: stopper.signal,
  });
  const push = pushHandler({ ...context, clock: options.pushClock ?? context.clock });
  const invoker: Invoker = new Invoker(context, { ...createHandlers(context), push });
  const webSockets: WebSocketApi = new WebSocketApi((event) =>
    bestEffort(context, 'a connection', () => invoker.invoke('connections', event) as Promise<ConnectionResult>),
  );
  const adminKeyRevoked = (await installRootKey(context, adminKey, folder.id())) === 'revoked';
  // Embedded tables are locked to one process. Outside ones may be shared with an earlier release.
  if (!options.dynamodbEndpoint) await allowNewShapes(context);
  const onFailure = (error: unknown): void => context.logEvent('a function failed', error);
  const respond = withPortal(withHealthCheck(dispatch(invoker), storage), deployment.oidc);
  const gateway = await startGateway({ port, host, respond, passesBytes: true, webSockets, onFailure });
  try {
    folder.announce(gateway.url);
  } catch (error) {
    await gateway.close(0);
    throw error;
  }

  const tidy = async (): Promise<void> => storage.removeExpired?.(context.clock.now(), context.stopping);
  const jobs = schedules
    ? [...runSchedules(context, invoker), repeat(context, 'tidying', TIDY_EVERY_MINUTES, tidy)]
    : [];

  const stop = async (): Promise<void> => {
    stopper.abort();
    const closed = gateway.close(GRACE_MS);
    await atMost(GRACE_MS, Promise.all([closed.then(() => invoker.idle()), ...jobs]));
    await closed;
    await storage.close?.();
    folder.release(gateway.url);
  };
  let stopped: Promise<void> | undefined;
  return {
    url: gateway.url,
    adminKey,
    adminKeyRevoked,
    context,
    disconnectWaiters: () => webSockets.disconnectAll(),
    stop: () => (stopped ??= stop()),
  };
}

function withHealthCheck(respond: Responder, storage: LocalStorage): Responder {
  return async (event, hangUp) => {
    if (matchPath(serviceRoutes.health, event.rawPath)) await storage.checkWrites();
    return respond(event, hangUp);
  };
}

async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, systemClock.sleep(ms, done.signal)]);
  done.abort();
}
