import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { deployedContext } from '../../functions/deployed-context.ts';
import { functionCaller } from '../../functions/outbound/lambda.ts';
import { snsMessenger } from '../../functions/outbound/sns.ts';
import { awsDynamoDb } from '../../shared/storage/aws/dynamodb.ts';
import { s3Blobs } from '../../shared/storage/aws/s3.ts';
import { deleteBlobs } from '../../shared/storage/bulk-delete.ts';
import { openStorage } from '../../shared/storage/storage.ts';
import { type Endpoint, listening } from '../support/endpoints.ts';
import { SeededRandom } from '../support/memory/random.ts';

type Reply = (response: ServerResponse, request: IncomingMessage) => void;

const KEY = { pk: 'p', sk: 's' };
const ARN = 'arn:aws:lambda:us-east-1:123456789012:function:target';
const LISTING = '<ListBucketResult><Contents><Key>a/1</Key></Contents></ListBucketResult>';

let endpoint: Endpoint;
afterEach(() => {
  jest.restoreAllMocks();
  return endpoint.close();
});

/** The real SDK clients against a server that gives these replies in turn, and the last one from then on. */
async function answering(...replies: Reply[]) {
  const requests: IncomingMessage[] = [];
  endpoint = await listening(
    createServer(async (request, response) => {
      await buffer(request);
      replies[Math.min(requests.push(request), replies.length) - 1]?.(response, request);
    }),
  );
  const config = { endpoint: endpoint.url, forcePathStyle: true };
  const throttles: string[] = [];
  const storage = openStorage({
    dynamodb: awsDynamoDb(config),
    blobs: s3Blobs('bucket', config),
    tables: { catalog: 'catalog', state: 'state', stores: [] },
    clock: { now: () => 0, sleep: async () => {} },
    random: new SeededRandom(1),
    onThrottle: (table) => throttles.push(table),
  });
  const addOnce = () => storage.state.update(KEY, { add: { n: 1 } }, [], false);
  return { ...storage, config, requests, throttles, addOnce };
}

const ok =
  (body = ''): Reply =>
  (response) =>
    response.end(body);

const dynamoError =
  (name: string, status = 400, headers = {}, fields = {}): Reply =>
  (response) =>
    response
      .writeHead(status, headers)
      .end(JSON.stringify({ __type: `com.amazonaws.dynamodb.v20120810#${name}`, ...fields }));

const s3Error =
  (code: string, status: number): Reply =>
  (response) =>
    response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);

const cutOff =
  (status: number): Reply =>
  (response) =>
    response.writeHead(status, { 'content-length': 100 }).write('{"', () => response.socket?.end());

describe('DynamoDB', () => {
  test.each(['ProvisionedThroughputExceededException', 'ThrottlingException', 'RequestLimitExceeded'])(
    '%s is a throttle, after which even an addition is sent again',
    async (name) => {
      const { addOnce, throttles } = await answering(dynamoError(name), ok('{"Attributes":{"n":{"N":"1"}}}'));
      expect([await addOnce(), throttles]).toEqual([{ n: 1 }, ['state']]);
    },
  );

  const inAnHour = { date: new Date(Date.now() + 3_600_000).toUTCString() };
  const passing: [string, Reply][] = [
    ['InternalServerError', dynamoError('InternalServerError', 500)],
    ['ServiceUnavailable', dynamoError('ServiceUnavailable', 503)],
    ['TransactionConflictException', dynamoError('TransactionConflictException')],
    ['ReplicatedWriteConflictException', dynamoError('ReplicatedWriteConflictException', 409)],
    ['UnrecognizedClientException', dynamoError('UnrecognizedClientException')],
    ["a signature from a clock that is not AWS's", dynamoError('InvalidSignatureException', 400, inAnHour)],
    ['a success that is cut off', cutOff(200)],
    ['a refusal that is cut off', cutOff(400)],
    ['a success that is not JSON', ok('{"Attri')],
  ];

  test.each(passing)('a put is sent again after %s', async (_, reply) => {
    const { state } = await answering(reply, ok('{}'));
    expect(await state.put(KEY)).toBe(true);
  });

  test.each(passing)('an addition is left in doubt after %s', async (_, reply) => {
    const { addOnce, requests } = await answering(reply, ok('{}'));
    await expect(addOnce()).rejects.toMatchObject({ code: 'unavailable' });
    expect(requests).toHaveLength(1);
  });

  test.each(['ValidationException', 'AccessDeniedException', 'ResourceNotFoundException'])(
    '%s is final',
    async (name) => {
      const { state, requests } = await answering(dynamoError(name));
      await expect(state.put(KEY)).rejects.toMatchObject({ name });
      expect(requests).toHaveLength(1);
    },
  );

  test('a failed condition is an answer, even to a machine whose clock is wrong', async () => {
    let seconds = 600;
    const { state, addOnce, requests } = await answering((response, request) => {
      const date = new Date(Date.now() + 1000 * seconds++).toUTCString();
      dynamoError('ConditionalCheckFailedException', 400, { date }, { Item: { f: { N: '1' } } })(response, request);
    });
    expect([await state.put(KEY), await addOnce()]).toEqual([false, undefined]);
    expect(requests).toHaveLength(2);
  });

  test('a failed condition on an item of a later format is an error, with no further call', async () => {
    const refusal = dynamoError('ConditionalCheckFailedException', 400, {}, { Item: { f: { N: '99' } } });
    const { addOnce, requests } = await answering(refusal);
    await expect(addOnce()).rejects.toThrow('format 99');
    expect(requests).toHaveLength(1);
  });

  test('a signature is made again after a reply that a frozen function read late has misled the SDK', async () => {
    const late: Reply = (response) =>
      response.writeHead(200, { date: new Date(Date.now() - 899_000).toUTCString() }).end('{}');
    const { state } = await answering(late, dynamoError('InvalidSignatureException'), ok('{}'));
    expect([await state.put(KEY), await state.put(KEY)]).toEqual([true, true]);
  });

  test('unprocessed keys and items are sent again, and count as throttles only if nothing was processed', async () => {
    const Key = { pk: { S: 'p' }, sk: { S: 's' } };
    const { state, throttles } = await answering(
      ok(JSON.stringify({ UnprocessedKeys: { state: { Keys: [Key] } } })),
      ok(JSON.stringify({ Responses: { state: [Key] }, UnprocessedKeys: {} })),
      ok(JSON.stringify({ UnprocessedItems: { state: [{ DeleteRequest: { Key } }] } })),
    );
    expect(await state.getMany([{ pk: 'p', sk: 'other' }, KEY])).toEqual([undefined, KEY]);
    expect(throttles).toEqual([]);
    await expect(state.deleteMany([KEY])).rejects.toMatchObject({ code: 'throttled' });
    expect(throttles).toContain('state');
  });
});

describe('S3', () => {
  test.each([
    ['SlowDown', 503],
    ['InternalError', 500],
    ['KMS.ThrottlingException', 400],
    ['RequestTimeout', 400],
    ['RequestTimeTooSkewed', 403],
    ['OperationAborted', 409],
  ])('a put is sent again after %s', async (code, status) => {
    const { blobs, requests } = await answering(s3Error(code, status), ok());
    await blobs.put('a/1', Buffer.from('x'));
    expect(requests).toHaveLength(2);
  });

  test.each([
    ['AccessDenied', 403],
    ['NoSuchBucket', 404],
  ])('%s is never taken for a missing blob', async (name, status) => {
    const { blobs } = await answering(s3Error(name, status));
    await expect(blobs.get('a/1')).rejects.toMatchObject({ name });
  });

  test.each<[string, Reply]>([
    ['is cut off', cutOff(200)],
    ['fails its checksum', (response) => response.writeHead(200, { 'x-amz-checksum-crc32': 'AAAAAA==' }).end('wrong')],
  ])('a blob that %s is read again', async (_, reply) => {
    const { blobs } = await answering(reply, ok('whole'));
    expect(String(await blobs.get('a/1'))).toBe('whole');
  });

  test('a listing whose XML is broken is read again', async () => {
    const { blobs } = await answering(ok('<ListBucketResult><Contents><Key'), ok(LISTING));
    expect(await blobs.list('a/')).toEqual({ keys: ['a/1'], more: false });
  });

  test('a listing goes on past truncated pages that hold no key', async () => {
    const empty = (token: string) =>
      ok(
        `<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken></ListBucketResult>`,
      );
    const { blobs, requests } = await answering(empty('one'), empty('two'), ok(LISTING));
    expect(await blobs.list('a/', 'a/0')).toEqual({ keys: ['a/1'], more: false });
    const tokens = requests.map(({ url = '' }) => new URL(url, endpoint.url).searchParams.get('continuation-token'));
    expect(tokens).toEqual([null, 'one', 'two']);
  });
});

describe('after Lambda has purged the connections of a frozen function', () => {
  type Clients = Awaited<ReturnType<typeof answering>>;

  test.each<[string, (clients: Clients) => () => Promise<unknown>]>([
    ['an addition', ({ addOnce }) => addOnce],
    [
      'a push',
      ({ config }) => {
        const invoke = functionCaller(config);
        return () => invoke(ARN, '{}', new AbortController().signal);
      },
    ],
    [
      'an alert',
      ({ config }) => {
        const messenger = snsMessenger('arn:aws:sns:us-east-1:123456789012:alerts', config);
        return () => messenger.sms('+12025550123', 'Text');
      },
    ],
  ])('%s succeeds at its first try, and its new connection is kept', async (_, prepare) => {
    const purged = new Set<Socket>();
    const clients = await answering((response, { socket }) =>
      purged.has(socket) ? socket.resetAndDestroy() : response.end(),
    );
    const call = prepare(clients);
    await Promise.all(Array.from({ length: 8 }, call));
    for (const { socket } of clients.requests.splice(0)) purged.add(socket);
    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 120_000);
    await call();
    await call();
    expect(clients.requests).toHaveLength(2);
    expect(clients.requests[0]?.socket === clients.requests[1]?.socket).toBe(true);
  });
});

test('a function that answers nothing at all has succeeded', async () => {
  const { config } = await answering(ok(), ok('"é"'));
  const invoke = () => functionCaller(config)(ARN, '{}', new AbortController().signal);
  expect([await invoke(), await invoke()]).toEqual([{ body: '' }, { body: '"é"' }]);
});

test("SNS's refusal of a contact does not quote the contact", async () => {
  const refusal =
    (message: string): Reply =>
    (response) =>
      response
        .writeHead(400)
        .end(
          `<ErrorResponse><Error><Code>InvalidParameter</Code><Message>${message}</Message></Error></ErrorResponse>`,
        );
  const { config } = await answering(refusal('+12025550123 is not valid'), refusal('ops@example.com is not valid'));
  const messenger = snsMessenger('arn:aws:sns:us-east-1:123456789012:alerts', config);
  const expected = { name: 'InvalidParameterException', message: 'the contact is not valid' };
  await expect(messenger.sms('+12025550123', 'Text')).rejects.toMatchObject(expected);
  await expect(messenger.subscribe('ops@example.com')).rejects.toMatchObject(expected);
});

test('a deployed function deletes many blobs in one request', async () => {
  const { requests } = await answering(ok('<DeleteResult></DeleteResult>'));
  const tables = { catalog: 'catalog', state: 'state', stores: [{ name: 'main', table: 'main', kind: 'normal' }] };
  jest.replaceProperty(process, 'env', {
    ...process.env,
    AWS_ENDPOINT_URL: endpoint.url,
    HEADRACE_DEPLOYMENT: JSON.stringify({ name: 'test', tables, bucket: 'bucket', functionPrefix: 'test-' }),
  });
  await deleteBlobs(deployedContext(), ['a/1', 'a/2', 'a/3']);
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual(['POST /bucket/?delete=']);
});

test('a whole listing is deleted in requests that are small enough to end within the time-out', async () => {
  const { blobs, requests } = await answering(ok('<DeleteResult></DeleteResult>'));
  const keys = Array.from({ length: 1000 }, (_, index) => `a/${index}`);
  await deleteBlobs({ storage: { blobs } }, keys);
  expect(requests).toHaveLength(10);
});

test('a bulk delete is repeated if one of its keys fails for a while, and fails if one is denied', async () => {
  const failing = (code) => ok(`<DeleteResult><Error><Key>a/1</Key><Code>${code}</Code></Error></DeleteResult>`);
  const { blobs, requests } = await answering(failing('InternalError'), failing('SlowDown'), failing('AccessDenied'));
  await expect(deleteBlobs({ storage: { blobs } }, ['a/1', 'a/2'])).rejects.toMatchObject({ name: 'AccessDenied' });
  expect(requests).toHaveLength(3);
});
