import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { afterAll, expect, test } from '@jest/globals';
import { connect } from '../../client/node.ts';
import { ingestHandler } from '../../functions/ingest/handler.ts';
import { afterTest } from '../client/support/lifetime.ts';
import { declareOrdersSource } from '../sources/support.ts';
import { startQueue } from '../support/local.ts';
import { temporaryFolder } from '../support/process.ts';
import { projectWithExamples } from './project.ts';

const python = process.env.HEADRACE_TEST_PYTHON ?? 'python3';
const probe = "import importlib.util as u; assert all(map(u.find_spec, ['moto', 'flask']))";
const hasMoto = spawnSync(python, ['-c', probe]).status === 0 || process.env.CI === 'true';
if (!hasMoto) console.warn(`Skipped: ${python} lacks moto, which has transactions. Set HEADRACE_TEST_PYTHON.`);

const folder = temporaryFolder();
const project = projectWithExamples(folder.path);
afterAll(folder.remove);

let synthesis: Promise<unknown>;
async function resources(stack: string, type: string) {
  synthesis ??= project.run('CDK_OUTDIR=cdk.out CDK_VALIDATION=false npx tsx examples/app.ts');
  await synthesis;
  const { Resources } = JSON.parse(readFileSync(join(folder.path, `cdk.out/${stack}.template.json`), 'utf8'));
  return Object.values<{ Type; Properties }>(Resources)
    .filter(({ Type }) => Type === type)
    .map(({ Properties }) => Properties);
}

/** What a stack declares to Headrace, with "token" for each value that is known only at deployment. */
async function declared(stack: string, kind: string) {
  const all = await resources(stack, 'Custom::HeadraceDeclaration');
  const textOf = (part) => (typeof part === 'string' ? part : 'token');
  return all
    .filter(({ Kind }) => Kind === kind)
    .map(({ Json }) => JSON.parse((Json['Fn::Join']?.[1] ?? [Json]).map(textOf).join('')));
}

const policiesOf = async (stack: string) => JSON.stringify(await resources(stack, 'AWS::IAM::Policy'));

test('the Lambda stack pushes to one function, and lets the other publish without a secret', async () => {
  expect(await declared('SignUps', 'group')).toMatchObject([{ name: 'welcome', push: { functionArn: 'token' } }]);
  expect(await policiesOf('SignUps')).toContain('/iam/publish/v1/topics/sign-ups/');
  const functions = await resources('SignUps', 'AWS::Lambda::Function');
  expect(functions.flatMap(({ Environment }) => Object.keys(Environment?.Variables ?? {}))).toEqual(['HEADRACE_URL']);
}, 240_000);

test('the ECS stack grants its task, outwaits the drain, and scales on lag', async () => {
  expect(await policiesOf('Invoices')).toContain('/iam/consume/v1/groups/renderer/');
  expect(await resources('Invoices', 'AWS::ECS::TaskDefinition')).toMatchObject([
    { ContainerDefinitions: [{ StopTimeout: 120, Environment: [{ Name: 'HEADRACE_URL' }] }] },
  ]);
  expect(await declared('Invoices', 'group')).toMatchObject([{ name: 'renderer', cloudWatchMetrics: true }]);
  const alarms = await resources('Invoices', 'AWS::CloudWatch::Alarm');
  expect(alarms.map(({ MetricName }) => MetricName).sort()).toEqual(['DeadLetters', 'Lag', 'Lag']);
});

async function startMoto() {
  const server = `from moto.server import ThreadedMotoServer; import signal
server = ThreadedMotoServer('127.0.0.1', 0, verbose=False); server.start()
print('http://127.0.0.1:%d ready' % server.get_host_and_port()[1], flush=True); signal.pause()`;
  project.write('serve_moto.py', server);
  const [endpoint] = /http:\S+(?= ready)/.exec(await project.start(`${python} serve_moto.py`).printed('ready'));
  async function streams(action: string, input: object) {
    const headers = {
      'x-amz-target': `DynamoDBStreams_20120810.${action}`,
      'content-type': 'application/x-amz-json-1.0',
      authorization: 'AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/dynamodb/aws4_request',
    };
    return (await fetch(endpoint, { method: 'POST', headers, body: JSON.stringify(input) })).json();
  }
  async function recordsOf(StreamArn: string) {
    const [{ ShardId }] = (await streams('DescribeStream', { StreamArn })).StreamDescription.Shards;
    const iterator = await streams('GetShardIterator', { StreamArn, ShardId, ShardIteratorType: 'TRIM_HORIZON' });
    const { Records } = await streams('GetRecords', iterator);
    return Records.map((record) => ({ ...record, eventSourceARN: StreamArn }));
  }
  return { endpoint, recordsOf, dynamodb: new DynamoDB({ endpoint }) };
}

(hasMoto ? test : test.skip)(
  'the outbox publishes one event for an order that is placed twice and streamed twice',
  async () => {
    const { endpoint, recordsOf, dynamodb } = await startMoto();
    const tables = await resources('Outbox', 'AWS::DynamoDB::GlobalTable');
    let arn: string;
    for (const { KeySchema, AttributeDefinitions, BillingMode, StreamSpecification: stream } of tables) {
      const { TableDescription } = await dynamodb.createTable({
        TableName: stream ? 'outbox' : 'orders',
        StreamSpecification: stream && { ...stream, StreamEnabled: true },
        ...{ KeySchema, AttributeDefinitions, BillingMode },
      });
      arn ??= TableDescription.LatestStreamArn;
    }
    project.write(
      'place.ts',
      `import { handler } from './examples/outbox/place-order.ts';
    await handler({ id: 'o-17', total: 42 });
    await handler({ id: 'o-17', total: 43 }).catch((error) => console.log(error.name));`,
    );
    const variables = `AWS_ENDPOINT_URL=${endpoint} ORDERS_TABLE=orders OUTBOX_TABLE=outbox`;
    expect(await project.run(`${variables} npx tsx place.ts`)).toContain('TransactionCanceledException');

    const local = await startQueue();
    afterTest(local.stop);
    const queue = connect({ url: local.url, key: local.adminKey });
    for (const topic of await declared('Outbox', 'topic')) await queue.admin.createTopic(topic);
    for (const group of await declared('Outbox', 'group')) await queue.admin.createGroup(group);
    for (const subscription of await declared('Outbox', 'subscription')) await queue.admin.subscribe(subscription);
    const [source] = await declared('Outbox', 'source');
    await declareOrdersSource(local.context, { ...source, arn });

    const ingest = ingestHandler(local.context, () => Promise.reject(new Error('No record is bad.')));
    const event = { Records: await recordsOf(arn) };
    for (const _ of [1, 2])
      expect(await ingest(event, { getRemainingTimeInMillis: () => 30_000 })).toEqual({ batchItemFailures: [] });

    const shipped = [];
    await queue.consume('shipping', (message) => shipped.push([message.key, message.json()]), { stopWhenIdle: true });
    expect(shipped).toEqual([['o-17', { id: 'o-17', total: 42 }]]);
  },
);
