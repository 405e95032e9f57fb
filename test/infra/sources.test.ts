import { beforeAll, describe, expect, test } from '@jest/globals';
import { Duration, Stack } from 'aws-cdk-lib';
import { AttributeType, StreamViewType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Rule } from 'aws-cdk-lib/aws-events';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket, EventType } from 'aws-cdk-lib/aws-s3';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { acknowledgeNagRules } from '../../infra/construct/nag-exceptions.ts';
import { Headrace, HeadraceGroup, HeadraceStack, HeadraceTopic } from '../../infra/index.ts';
import { grantsIn, ungranted } from '../deployed/roles.ts';
import { ofType, type Resource, resolveResources } from '../deployed/templates.ts';
import { newApp } from './synth.ts';

const partitionKey = { name: 'id', type: AttributeType.STRING };

describe('an app with every kind of source, in two stacks', () => {
  let resources: Resource[];
  let templates;
  const byArn = (arn: string) => resources.find((each) => each.arn === arn);

  /** What the app has made for the one source whose path contains `part`. */
  function source(part: string) {
    const declared = ofType(resources, 'Custom::HeadraceDeclaration').map(({ properties }) =>
      JSON.parse(properties.Json),
    );
    const [settings, ...others] = declared.filter(({ format, name }) => format && name.includes(part));
    expect(others).toEqual([]);
    const mapping = ofType(resources, 'AWS::Lambda::EventSourceMapping').find(
      ({ properties }) => properties.EventSourceArn === settings.arn,
    );
    const deadLetters = resources.find(({ name }) => name === settings.deadLetterQueueUrl);
    return {
      settings,
      id: mapping.id,
      mapping: mapping.properties,
      queue: byArn(settings.arn)?.properties,
      deadLetters,
    };
  }

  beforeAll(() => {
    const app = newApp({ checked: true });
    const { headrace } = new HeadraceStack(app, 'Headrace', { portal: false, sqsEndpoint: false });
    const [shop, edge] = [new Stack(app, 'Shop'), new Stack(app, 'Edge')];
    const orders = new HeadraceTopic(shop, 'Orders', { headrace, name: 'orders' });
    const rule = new Rule(edge, 'Rule', { eventPattern: { source: ['shop'] } });
    const bucket = new Bucket(edge, 'Uploads', { enforceSSL: true });
    const sns = new Topic(shop, 'Payments', { fifo: true, enforceSSL: true });
    const encryptionMasterKey = new Key(shop, 'Key', { enableKeyRotation: true });
    const legacy = new Queue(shop, 'Legacy', { encryptionMasterKey, enforceSSL: true });
    const table = new Table(shop, 'Outbox', { partitionKey, stream: StreamViewType.NEW_IMAGE });

    rule.addTarget(orders.asRuleTarget({ key: '$.detail.id', deduplicate: true, headers: { from: '$.source' } }));
    for (const type of [EventType.OBJECT_CREATED, EventType.OBJECT_REMOVED])
      bucket.addEventNotification(type, orders.asBucketDestination());
    sns.addSubscription(orders.asSnsSubscription());
    orders.addQueueSource(legacy, { batchWindowSeconds: 0 });
    new HeadraceGroup(shop, 'Billing', { headrace, name: 'billing' }).subscribe(orders);
    orders.addStreamSource(table, { eventNames: ['INSERT'] });
    orders.addIngestQueue();

    const reason = "The team's own resource.";
    acknowledgeNagRules(bucket, { S1: reason });
    acknowledgeNagRules(legacy, { SQS3: reason });
    acknowledgeNagRules(table, { DDB3: reason });
    const notifier = edge.node.children.find(({ node }) => node.id.startsWith('BucketNotificationsHandler'));
    acknowledgeNagRules(notifier, { IAM4: reason });
    const assembly = app.synth();
    resources = resolveResources(assembly);
    templates = Object.fromEntries(assembly.stacks.map(({ stackName, template }) => [stackName, template.Resources]));
  });

  test('the deployment itself has no queue and no mapping', () => {
    expect(Object.values(templates.Headrace).filter(({ Type }) => /SQS|EventSourceMapping/.test(Type))).toEqual([]);
  });

  test('a rule, a bucket and an SNS topic each send to the queue that is declared in their format', () => {
    const [rule, bucket, sns] = ['Rule', 'Uploads', 'Payments'].map(source);
    expect(rule.settings).toMatchObject({
      topic: 'orders',
      format: 'eventbridge',
      key: '$.detail.id',
      deduplicate: true,
    });
    expect(
      ofType(resources, 'AWS::Events::Rule').find(({ id }) => id.startsWith('Rule')).properties.Targets,
    ).toMatchObject([{ Arn: rule.settings.arn, DeadLetterConfig: { Arn: rule.deadLetters.arn } }]);
    const [{ properties }] = ofType(resources, 'Custom::S3BucketNotifications');
    const QueueArn = bucket.settings.arn;
    expect(properties.NotificationConfiguration.QueueConfigurations).toMatchObject([{ QueueArn }, { QueueArn }]);
    expect(ofType(resources, 'AWS::SNS::Subscription')).toMatchObject([
      { properties: { Endpoint: sns.settings.arn, RedrivePolicy: { deadLetterTargetArn: sns.deadLetters.arn } } },
    ]);
    expect([rule, bucket].map(({ mapping }) => mapping.MaximumBatchingWindowInSeconds)).toEqual([5, 5]);
    expect([bucket.settings.format, sns.settings.format]).toEqual(['s3', 'sns']);
    expect([sns.queue.FifoQueue, sns.deadLetters.properties.FifoQueue, sns.mapping.BatchSize]).toEqual([
      true,
      true,
      10,
    ]);
  });

  test('an ingest queue batches, outlasts an outage, and is retained', () => {
    const { settings, queue, mapping, deadLetters } = source('Ingest');
    expect(mapping).toMatchObject({
      BatchSize: 1000,
      MaximumBatchingWindowInSeconds: 20,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
    });
    expect(queue).toMatchObject({
      MessageRetentionPeriod: 14 * 86_400,
      RedrivePolicy: { deadLetterTargetArn: deadLetters.arn, maxReceiveCount: 1000 },
    });
    for (const { id } of [byArn(settings.arn), deadLetters])
      expect(templates.Shop[id].DeletionPolicy).toBe('RetainExceptOnCreate');
  });

  test('a stream is retried in order, and a batch is saved whole before it expires', () => {
    const { mapping } = source('Outbox');
    expect(mapping).toMatchObject({
      StartingPosition: 'TRIM_HORIZON',
      MaximumRecordAgeInSeconds: 23 * 3600,
      FilterCriteria: { Filters: [{ Pattern: '{"eventName":["INSERT"]}' }] },
    });
    expect([mapping.MaximumRetryAttempts, mapping.ParallelizationFactor]).toEqual([undefined, undefined]);
    expect(byArn(mapping.DestinationConfig.OnFailure.Destination).type).toBe('AWS::S3::Bucket');
  });

  test('the function may read each source and write its dead letters, and those have an alarm', () => {
    const alarms = Object.values({ ...templates.Shop, ...templates.Edge }).filter(({ Type }) => /Alarm/.test(Type));
    expect(alarms.filter(({ Properties }) => Properties.AlarmActions.length === 1)).toHaveLength(12);
    for (const part of ['Rule', 'Uploads', 'Payments', 'Legacy', 'Outbox', 'Ingest']) {
      const { settings, mapping, deadLetters } = source(part);
      const calls = [
        ['sqs:SendMessage', deadLetters.arn],
        [part === 'Outbox' ? 'dynamodb:GetRecords' : 'sqs:DeleteMessage', settings.arn],
        ...(part === 'Legacy' ? [['kms:Decrypt', deadLetters.properties.KmsMasterKeyId]] : []),
      ].map(([action, resource]) => ({ caller: mapping.FunctionName, action, resource }));
      expect(ungranted(calls, grantsIn(resources))).toEqual([]);
      expect(JSON.stringify(alarms)).toContain(`"${deadLetters.id}"`);
    }
  });

  test('no record flows before its settings and the subscriptions of its stack exist', () => {
    for (const part of ['Legacy', 'Outbox']) {
      expect(templates.Shop[source(part).id].DependsOn).toEqual(
        expect.arrayContaining([/^BillingSubscription/, /Settings/, /Access/].map((id) => expect.stringMatching(id))),
      );
    }
  });
});

describe('in an attached app', () => {
  const arn = (service: string, resource: string) => `arn:aws:${service}:us-east-1:000000000000:${resource}`;
  function open(ingest = true) {
    const stack = new Stack(newApp(), 'Shop');
    const headrace = Headrace.fromAttributes(stack, 'Queue', {
      url: 'https://queue.example',
      provisionFunctionArn: arn('lambda', 'function:provision'),
      provisionRoleArn: 'arn:aws:iam::000000000000:role/provision',
      pushRoleArn: 'arn:aws:iam::000000000000:role/push',
      ...(ingest && {
        ingestFunctionArn: arn('lambda', 'function:ingest'),
        ingestRoleArn: 'arn:aws:iam::000000000000:role/ingest',
      }),
    });
    return { stack, orders: new HeadraceTopic(stack, 'Orders', { headrace, name: 'orders' }) };
  }

  test("a source uses the deployment's function and role", () => {
    const { stack, orders } = open();
    expect(orders.addIngestQueue()).toBe(orders.addIngestQueue());
    const resources = resolveResources(stack.node.root.synth());
    expect(ofType(resources, 'AWS::Lambda::EventSourceMapping')).toMatchObject([
      { properties: { FunctionName: 'ingest' } },
    ]);
    expect(ofType(resources, 'AWS::IAM::Policy')).toMatchObject([{ properties: { Roles: ['ingest'] } }]);
    expect(() => open(false).orders.addIngestQueue()).toThrow('needs ingestFunctionArn');
  });

  test.each([
    [/key: give a JSON path/, ({ orders }) => orders.asRuleTarget({ key: 'detail.id' })],
    [/tag: give a JSON path/, ({ orders }) => orders.asSnsSubscription({ tag: '$.items[*]' })],
    [/partitionKey/, ({ orders }) => orders.asBucketDestination({ partitionKey: '$.id' })],
    [/no batch window for a FIFO queue/, ({ orders }) => orders.addIngestQueue({ fifo: true, batchWindowSeconds: 5 })],
    [/Give the new one an id/, ({ orders }) => [{}, { key: '$.a' }].map((options) => orders.addIngestQueue(options))],
    [/has no stream/, ({ orders, stack }) => orders.addStreamSource(new Table(stack, 'T', { partitionKey }))],
    [
      /visibilityTimeout of at least 30/,
      ({ orders, stack }) => orders.addQueueSource(new Queue(stack, 'Q', { visibilityTimeout: Duration.seconds(5) })),
    ],
    [/already feeds topic "orders"/, ({ orders }) => orders.addQueueSource(orders.addIngestQueue())],
  ])('synthesis fails with %s', (message, declare) => {
    expect(() => declare(open())).toThrow(message);
  });
});
