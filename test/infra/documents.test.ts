import { expect, test } from '@jest/globals';
import { Stack } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { startTestQueue } from '../../client/testing.ts';
import { Headrace, HeadraceDocument, HeadraceGroup, HeadraceTopic } from '../../infra/index.ts';
import { afterTest } from '../client/support/lifetime.ts';
import { newApp, teamFunction } from './synth.ts';

function attached() {
  const stack = new Stack(newApp(), 'Shop');
  const headrace = Headrace.fromAttributes(stack, 'Queue', {
    url: 'https://queue.example.com',
    provisionFunctionArn: 'arn:aws:lambda:us-east-1:123456789012:function:provision',
    provisionRoleArn: 'arn:aws:iam::123456789012:role/provision',
    pushRoleArn: 'arn:aws:iam::123456789012:role/push',
    ingestFunctionArn: 'arn:aws:lambda:us-east-1:123456789012:function:ingest',
    ingestRoleArn: 'arn:aws:iam::123456789012:role/ingest',
  });
  return { stack, headrace, mailer: teamFunction(stack, 'Mailer') };
}

test("an app's declarations run in a test queue, whose export declares the same again", async () => {
  const { stack, headrace, mailer } = attached();
  const orders = new HeadraceTopic(stack, 'Orders', { headrace, name: 'orders', partitions: 4, allowedGroups: ['bi'] });
  const mail = new HeadraceGroup(stack, 'Mail', { headrace, name: 'mail', push: { function: mailer, format: 'sqs' } });
  mail.subscribe(orders, { ordered: true, maxAttempts: 5 });
  const limited = { priority: 3, fair: true, maxInFlightPerKey: 2, maxMessagesPerSecond: 0.5 };
  mail.subscribe('refunds', limited);
  const bodies = [];
  const { queue, advanceClock, stop } = await startTestQueue({
    document: headrace.toDocument(),
    functions: { mail: ({ Records }: { Records: { body: string }[] }) => bodies.push(Records[0].body) },
  });
  afterTest(stop);
  await queue.producer({ topic: 'orders' }).send({ body: 'a' });
  await advanceClock(0);
  expect(bodies).toEqual(['a']);

  const again = attached();
  const document = await queue.admin.exportDocument();
  const functions = { mail: again.mailer };
  const shop = new HeadraceDocument(again.stack, 'Shop', { headrace: again.headrace, document, functions });
  again.mailer.addEnvironment('ORDERS_QUEUE_URL', shop.topic('orders').addIngestQueue().queueUrl);
  expect(again.headrace.toDocument()).toMatchObject({
    topics: [{ name: 'orders', partitions: 4, allowedGroups: ['bi', 'mail'] }, { name: 'refunds' }],
    groups: [
      { name: 'bi', mode: 'cluster' },
      {
        name: 'mail',
        push: { format: 'sqs' },
        subscriptions: [
          { ordered: true, maxAttempts: 5 },
          { topic: 'refunds', ...limited },
        ],
      },
    ],
  });
  // Making the template also checks that no dependency is circular.
  const resources = Object.entries(Template.fromStack(again.stack).findResources('Custom::HeadraceDeclaration'));
  const named = (part) => resources.find(([id]) => id.includes(part) && !/Subscription|Ingest/.test(id));
  expect(resources).toHaveLength(7);
  expect(named('Topicorders')[1].DependsOn).toEqual([named('Groupbi')[0], named('Groupmail')[0]]);
  expect(JSON.stringify(named('Groupmail')[1].Properties.Json)).toContain('Mailer');
});

test('a push group with no target, and a function for no group, fail the synthesis', () => {
  const { stack, headrace, mailer } = attached();
  const declare = (id, groups, functions = {}) =>
    new HeadraceDocument(stack, id, { headrace, document: { version: 1, groups }, functions });
  expect(() => declare('A', [{ name: 'mail', push: {} }])).toThrow('group "mail" has no target');
  expect(() => declare('B', [], { mial: mailer })).toThrow('the document has no group "mial"');
});

test("a declared cron is checked at synthesis, and a test queue's clock runs each of its ticks", async () => {
  const { stack, headrace, mailer } = attached();
  const reports = new HeadraceTopic(stack, 'Reports', { headrace, name: 'reports' });
  new HeadraceGroup(stack, 'Mail', { headrace, name: 'mail', push: { function: mailer } }).subscribe(reports);
  reports.addCron('hourly', { cron: '@hourly', message: { body: 'send' } });
  const ticks = [];
  const { queue, advanceClock, now, stop } = await startTestQueue({
    document: headrace.toDocument(),
    functions: { mail: ({ messages }) => ticks.push(...messages.map(({ headers }) => headers['headrace-cron-time'])) },
  });
  afterTest(stop);
  const { nextRuns } = await queue.admin.getCron({ topic: 'reports', name: 'hourly' });
  await advanceClock(Math.max(0, Date.parse(nextRuns[0]) - now().getTime()) / 1000);
  expect(ticks).toEqual(nextRuns.slice(0, 1));
  await advanceClock(3 * 3600);
  expect(ticks).toEqual(nextRuns.slice(0, 4));

  const again = attached();
  const document = await queue.admin.exportDocument();
  new HeadraceDocument(again.stack, 'Shop', { headrace: again.headrace, document, functions: { mail: again.mailer } });
  Template.fromStack(again.stack).hasResource('Custom::HeadraceDeclaration', {
    Properties: { Kind: 'cron' },
    DependsOn: [Match.stringLikeRegexp('Topicreports')],
  });
  expect(() => reports.addCron('never', { cron: '0 0 30 2 *', message: { body: '' } })).toThrow('never run');
});

test('a declared filter reaches the template unchanged, and a bad one fails with its path', () => {
  const { stack, headrace } = attached();
  const group = new HeadraceGroup(stack, 'Billing', { headrace, name: 'billing' });
  const filter = { body: { coupon: [null, '', false], total: [{ numeric: ['>', 100] }] } };
  group.subscribe('orders', { filter });
  const declared = Object.values(Template.fromStack(stack).toJSON().Resources as Record<string, { Properties }>).find(
    ({ Properties }) => Properties.Kind === 'subscription',
  );
  expect(JSON.parse(declared.Properties.Json).filter).toEqual(filter);
  expect(headrace.toDocument().groups[0].subscriptions[0].filter).toEqual(filter);
  expect(() => group.subscribe('refunds', { filter: { body: { total: [] } } })).toThrow('filter.body.total: list at');
});
