import { type Context, createContext, type Wakeup } from '../shared/context/context.ts';
import { deployment } from '../shared/model/deployment.ts';
import { awsDynamoDb } from '../shared/storage/aws/dynamodb.ts';
import type { Blobs } from '../shared/storage/blobs.ts';
import { logEvent } from './logging.ts';
import { signedCall } from './signed-aws-call.ts';

const INVOKE_TIMEOUT_MS = 3000;
const POST_TIMEOUT_MS = 1000;
const GONE = 410;

/** The context of a deployed function, built from its environment variables. */
export function deployedContext(): Context {
  const described = deployment.parse(JSON.parse(process.env.HEADRACE_DEPLOYMENT ?? '{}'));
  return createContext({
    deployment: described,
    dynamodb: awsDynamoDb(),
    blobs: lazyBlobs(described.bucket),
    wake: (wakeup) => invoke(described.functionPrefix + wakeup.function, wakeup),
    postToConnection: (connectionId, text) => postToConnection(described.wakeupUrl ?? '', connectionId, text),
    logEvent,
  });
}

/** Small batches never touch S3, so its client is loaded when it is first needed rather than at every cold start. */
function lazyBlobs(bucket: string): Required<Blobs> {
  // Emulators serve buckets by path.
  const forcePathStyle = Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL);
  let blobs: Promise<Required<Blobs>> | undefined;
  const open = (): Promise<Required<Blobs>> =>
    (blobs ??= import('../shared/storage/aws/s3.ts').then(({ s3Blobs }) => s3Blobs(bucket, { forcePathStyle })));
  return {
    put: async (key, bytes) => (await open()).put(key, bytes),
    get: async (key, range) => (await open()).get(key, range),
    delete: async (key) => (await open()).delete(key),
    deleteMany: async (keys) => (await open()).deleteMany(keys),
    list: async (prefix, after) => (await open()).list(prefix, after),
  };
}

/** Tried twice, since a connection may have been closed while the function was frozen. */
async function invoke(name: string, wakeup: Wakeup): Promise<void> {
  const signal = AbortSignal.timeout(INVOKE_TIMEOUT_MS);
  const send = async (): Promise<void> => {
    const response = await signedCall({
      service: 'lambda',
      path: `/2015-03-31/functions/${name}/invocations`,
      headers: { 'content-type': 'application/json', 'x-amz-invocation-type': 'Event' },
      body: JSON.stringify(wakeup),
      signal,
    });
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`Lambda answered ${response.status} to waking ${name}.`);
  };
  await send().catch(send);
}

/** Tried twice, like `invoke`. A WebSocket API takes posts over HTTP, at the address of its stage. */
async function postToConnection(wakeupUrl: string, connectionId: string, body: string): Promise<boolean> {
  const { origin, pathname } = new URL(wakeupUrl.replace(/^ws/, 'http'));
  const path = `${pathname}/@connections/${encodeURIComponent(connectionId)}`;
  const signal = AbortSignal.timeout(POST_TIMEOUT_MS);
  const send = (): Promise<Response> => signedCall({ service: 'execute-api', origin, path, headers: {}, body, signal });
  const response = await send().catch(send);
  await response.arrayBuffer();
  if (!response.ok && response.status !== GONE)
    throw new Error(`API Gateway answered ${response.status} to a wake-up.`);
  return response.ok;
}
