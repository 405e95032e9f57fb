// Calls each AWS client, and exports what was sent and what came of it. Fixed replies stand in for the network.
import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { S3Client } from '@aws-sdk/client-s3';
import { GetSubscriptionAttributesCommand, SNSClient } from '@aws-sdk/client-sns';
import { s3Blobs } from '../../shared/storage/aws/s3.ts';

const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
const local = { endpoint: 'http://127.0.0.1:1', region: 'us-east-1', credentials };
const outcomes = {};

async function record(name, call, { statusCode = 200, headers = {}, body = '' } = {}) {
  const outcome = {};
  outcomes[name] = outcome;
  const handle = async (request) => {
    // These differ from one call to the next. The rest of the authorization names the region and the signed headers.
    const { 'x-amz-date': _date, 'amz-sdk-invocation-id': _id, authorization, ...sent } = request.headers;
    const scope = authorization.replace(/\/\d{8}\/|Signature=.*/g, ' ');
    outcome.request = { ...request, headers: sent, scope, body: await new Response(request.body).text() };
    return { response: { statusCode, headers, body: Readable.from([Buffer.from(body)], { objectMode: false }) } };
  };
  try {
    outcome.result = await call({ ...local, maxAttempts: 1, requestHandler: { handle } });
  } catch (error) {
    outcome.error = { ...error, message: error.message, isError: error instanceof Error };
  }
}

const { endpointProvider } = new S3Client(local).config;
for (const Region of ['us-east-1', 'eu-west-1', 'cn-north-1', 'us-gov-west-1']) {
  for (const option of ['plain', 'UseFIPS', 'UseDualStack', 'ForcePathStyle']) {
    const parameters = {
      Bucket: 'blobs',
      Region,
      UseFIPS: false,
      UseDualStack: false,
      Accelerate: false,
      [option]: true,
    };
    await record(`address in ${Region}, ${option}`, () => endpointProvider(parameters));
  }
}

await record('put', (config) => s3Blobs('blobs', config).put('a/1', Buffer.from('body')));

const get = async (config) => String(await s3Blobs('blobs', config).get('a/1'));
for (const hash of ['sha1', 'sha256']) {
  const headers = { [`x-amz-checksum-${hash}`]: createHash(hash).update('body').digest('base64') };
  await record(`get with a good ${hash}`, get, { headers, body: 'body' });
}
for (const hash of ['crc32', 'crc64nvme'])
  await record(`get with a bad ${hash}`, get, { headers: { [`x-amz-checksum-${hash}`]: 'AAAAAA==' }, body: 'body' });

const list = (config) => s3Blobs('blobs', config).list('a/', 'a/0');
await record('list', list, { body: '<ListBucketResult><Contents><Key>a/1</Key></Contents></ListBucketResult>' });
await record('delete many', (config) => s3Blobs('blobs', config).deleteMany(['a/1']), { body: '<DeleteResult/>' });
await record('missing blob', list, { statusCode: 404, body: '<Error><Code>NoSuchKey</Code></Error>' });
await record('slow down', list, { statusCode: 503, body: '<Error><Code>SlowDown</Code></Error>' });

const Item = { pk: { S: 'a' } };
const putItem = (config) => new DynamoDBClient(config).send(new PutItemCommand({ TableName: 'state', Item }));
for (const [name, statusCode, type] of [
  ['failed condition', 400, 'ConditionalCheckFailedException'],
  ['throttled table', 400, 'ProvisionedThroughputExceededException'],
  ['write conflict', 400, 'ReplicatedWriteConflictException'],
  ['fault in DynamoDB', 500, 'InternalServerError'],
]) {
  const body = JSON.stringify({ __type: `com.amazonaws.dynamodb.v20120810#${type}`, message: name, Item });
  await record(name, putItem, { statusCode, body });
}

await record(
  'missing subscription',
  (config) => new SNSClient(config).send(new GetSubscriptionAttributesCommand({ SubscriptionArn: 'gone' })),
  { statusCode: 404, body: '<ErrorResponse><Error><Code>NotFound</Code><Message>No</Message></Error></ErrorResponse>' },
);
await record(
  'throttled function',
  (config) => new LambdaClient(config).send(new InvokeCommand({ FunctionName: 'f' })),
  {
    statusCode: 429,
    headers: { 'x-amzn-errortype': 'TooManyRequestsException', 'retry-after': '2' },
    body: '{"message":"Rate exceeded"}',
  },
);

export default outcomes;
