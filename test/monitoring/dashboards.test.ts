import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { parser } from '@prometheus-io/lezer-promql';
import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import type { Context as LambdaContext } from 'aws-lambda';
import { jobsHandler } from '../../functions/jobs/handler.ts';
import { Headrace, HeadraceGroup } from '../../infra/index.ts';
import { createGroup } from '../../shared/admin/groups/commands.ts';
import { system } from '../../shared/model/principal.ts';
import { prometheusText } from '../../shared/monitoring/prometheus.ts';
import { newApp } from '../infra/synth.ts';
import { numbered, openShop } from '../support/shop.ts';

/** The lines that a run of the statistics job logs in Lambda. */
async function logged(context) {
  const write = jest.spyOn(process.stdout, 'write').mockReturnValue(true);
  const env = jest.replaceProperty(process, 'env', { ...process.env, AWS_LAMBDA_FUNCTION_NAME: 'test-jobs' });
  try {
    await jobsHandler(context)({ job: 'statistics' }, { functionName: 'test-jobs' } as LambdaContext);
    return write.mock.calls.map(([line]) => JSON.parse(String(line)));
  } finally {
    env.restore();
    write.mockRestore();
  }
}

let scraped: string;
let lines;

beforeAll(async () => {
  const shop = await openShop({ group: { cloudWatchMetrics: true }, subscription: { retryDelaySeconds: 3600 } });
  await createGroup(shop.context, system, { name: 'idle', mode: 'cluster', cloudWatchMetrics: true });
  await createGroup(shop.context, system, { name: 'unchosen', mode: 'cluster' });
  // Enough for more than one page of dead letters.
  await shop.publish(numbered(400, () => ({ body: randomBytes(3000).toString('base64') })));
  await shop.nack(await shop.pull({ max: 400 }), { outcome: 'rejected' });
  await shop.publish(numbered(6));
  await shop.nack(await shop.pull({ max: 2 }));
  await shop.pull({ max: 1, leaseSeconds: 600 });
  await shop.world.advance(60_000);
  lines = await logged(shop.context);
  scraped = await prometheusText(shop.context, system, {});
});

test('Prometheus shows dead letters, retries, failures and messages in flight', () => {
  const figures = { dead_letters: 400, retrying_messages: 2, failed_deliveries_total: 402, in_flight_messages: 1 };
  for (const [name, value] of Object.entries(figures))
    expect(scraped).toContain(`headrace_group_${name}{group="billing",team=""} ${value}\n`);
});

test('CloudWatch gets the chosen groups alone, with their zeros', () => {
  expect(lines.filter(({ group }) => group)).toMatchObject([
    { group: 'billing', Lag: 6, OldestMessageAge: 60, InFlight: 1, DeadLetters: 400 },
    { group: 'idle', Lag: 0, OldestMessageAge: 0, InFlight: 0, DeadLetters: 0 },
  ]);
});

test('an ECS service scales on a metric that the job sends', () => {
  const stack = new Stack(newApp(), 'Shop');
  const headrace = Headrace.fromAttributes(stack, 'Queue', {
    name: 'test',
    url: 'https://queue.example.com',
    apiArn: 'arn:aws:execute-api:us-east-1:123456789012:abc',
    provisionFunctionArn: 'arn:aws:lambda:us-east-1:123456789012:function:provision',
    provisionRoleArn: 'arn:aws:iam::123456789012:role/provision',
    pushRoleArn: 'arn:aws:iam::123456789012:role/push',
  });
  const taskDefinition = new ecs.FargateTaskDefinition(stack, 'Task');
  taskDefinition.addContainer('Worker', { image: ecs.ContainerImage.fromRegistry('worker') });
  const service = new ecs.FargateService(stack, 'Service', {
    cluster: new ecs.Cluster(stack, 'All'),
    taskDefinition,
    minHealthyPercent: 100,
    circuitBreaker: {},
  });
  const billing = new HeadraceGroup(stack, 'Billing', { headrace, name: 'billing' });
  billing.subscribe('orders');
  billing.grantConsume(service.taskDefinition.taskRole);

  service.autoScaleTaskCount({ minCapacity: 1, maxCapacity: 20 }).scaleOnMetric('Lag', {
    metric: billing.metricLag(),
    evaluationPeriods: 2,
    scalingSteps: [
      { upper: 100, change: -1 },
      { lower: 1000, change: +1 },
      { lower: 10_000, change: +4 },
    ],
  });
  billing.metricDeadLetters().createAlarm(stack, 'DeadLetters', { threshold: 1, evaluationPeriods: 1 });

  const template = Template.fromStack(stack);
  template.resourceCountIs('AWS::ApplicationAutoScaling::ScalingPolicy', 2);
  template.hasResourceProperties('Custom::HeadraceDeclaration', {
    Json: '{"name":"billing","cloudWatchMetrics":true}',
  });
  const alarms = Object.values(template.findResources('AWS::CloudWatch::Alarm')).map(({ Properties }) => Properties);
  expect(alarms.map(({ MetricName }) => MetricName).sort()).toEqual(['DeadLetters', 'Lag', 'Lag']);
  const line = lines.find(({ group }) => group === 'billing');
  const [sent] = line._aws.CloudWatchMetrics;
  const Dimensions = sent.Dimensions[0].toSorted().map((Name) => ({ Name, Value: line[Name] }));
  for (const alarm of alarms) expect(alarm).toMatchObject({ Namespace: sent.Namespace, Dimensions, Period: 60 });
  const metrics = ['metricLag', 'metricOldestMessageAge', 'metricInFlight', 'metricDeadLetters'];
  expect(metrics.map((method) => billing[method]().metricName)).toEqual(sent.Metrics.map(({ Name }) => Name));

  const unwilling = new HeadraceGroup(new Stack(), 'Other', { headrace, name: 'other', cloudWatchMetrics: false });
  expect(() => unwilling.metricLag()).toThrow('cloudWatchMetrics');
});

test("the Grafana dashboard's queries parse, and use exactly the metrics that are served, with their labels", () => {
  const dashboard = JSON.parse(readFileSync('examples/grafana-dashboard.json', 'utf8'));
  const served = new Map(
    [...scraped.matchAll(/^(\w+)\{(.*)\} /gm)].map(([, name, labels]) => [name, ['job', ...labels.match(/\w+(?==)/g)]]),
  );
  const variables = dashboard.templating.list;
  const queries = [
    ...dashboard.panels.flatMap(({ targets }) => targets),
    ...variables
      .filter(({ type }) => type === 'query')
      .map(({ query }) => ({ expr: query.replace(/^label_values\((.*), (\w+)\)$/, 'count by ($2) ($1)') })),
  ];
  const used = new Set();
  for (const { expr, legendFormat = '' } of queries) {
    const nodes = [];
    parser
      .parse(expr)
      .iterate({ enter: ({ type, from, to }) => void nodes.push({ type, text: expr.slice(from, to) }) });
    const textsOf = (kind) => nodes.filter(({ type }) => type.name === kind).map(({ text }) => text);
    expect({ expr, errors: nodes.filter(({ type }) => type.isError).length }).toEqual({ expr, errors: 0 });
    const [metric, ...others] = textsOf('Identifier');
    expect(others).toEqual([]);
    used.add(metric);
    const labels = [...textsOf('LabelName'), ...(legendFormat.match(/\w+/g) ?? [])];
    expect(served.get(metric)).toEqual(expect.arrayContaining(labels));
    expect(scraped).toContain(`# TYPE ${metric} ${expr.includes('rate(') ? 'counter' : 'gauge'}`);
    expect(variables.map(({ name }) => `$${name}`)).toEqual(expect.arrayContaining(expr.match(/\$\w+/g) ?? []));
  }
  expect([...used].sort()).toEqual([...served.keys()].sort());
});
