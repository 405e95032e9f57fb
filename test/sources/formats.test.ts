import { expect, test } from '@jest/globals';
import { requireTopic } from '../../shared/catalog/lookup.ts';
import { recentProducers } from '../../shared/monitoring/reports/recent-producers.ts';
import { openSource, QUEUE_ARN, STREAM_ARN, sqsRecord, streamRecord } from './support.ts';

const ID = 'headrace.source-id';

async function published(settings, ...records) {
  const { deliver, drain, dead } = await openSource(settings);
  expect(await deliver(records)).toEqual([]);
  expect(dead.messages).toEqual([]);
  return (await drain()).map(({ body, key, tag, headers }) => ({ body, key, tag, headers }));
}

test('an SQS message keeps its body and attributes, and names its key and tag by attribute or group', async () => {
  const count = { dataType: 'Number', stringValue: '3' };
  const blob = { dataType: 'Binary', binaryValue: 'AAE=' };
  expect(
    await published(
      {},
      sqsRecord('1', 'héllo 🌍', { attributes: { 'headrace.key': 'k', 'headrace.tag': 't', count, blob } }),
      sqsRecord('2', 'grouped', { groupId: 'g' }),
      sqsRecord('3', 'own id', { attributes: { [ID]: 'order-7' } }),
    ),
  ).toEqual([
    {
      body: 'héllo 🌍',
      key: 'k',
      tag: 't',
      headers: { [ID]: '1', count: '3', 'sqs:type:count': 'Number', blob: 'AAE=', 'sqs:type:blob': 'Binary' },
    },
    { body: 'grouped', key: 'g', headers: { [ID]: '2' } },
    { body: 'own id', headers: { [ID]: 'order-7' } },
  ]);
});

test("an EventBridge event has the event's id however often it is queued, and its detail type as the tag", async () => {
  const event = { id: 'e1', 'detail-type': 'Order Placed', source: 'shop', detail: { orderId: 7 } };
  const settings = { format: 'eventbridge', key: '$.detail.orderId', body: '$.detail', headers: { from: '$.source' } };
  const message = { body: '{"orderId":7}', key: '7', tag: 'Order Placed', headers: { [ID]: 'e1', from: 'shop' } };
  expect(await published(settings, sqsRecord('1', event), sqsRecord('2', event))).toEqual([message, message]);
});

test('an SNS notification loses its envelope, and paths lead into its message', async () => {
  const MessageAttributes = { kind: { Type: 'String', Value: 'refund' } };
  const notification = {
    Type: 'Notification',
    MessageId: 'n1',
    Subject: 'Hi',
    Message: '{"a":"b"}',
    MessageAttributes,
  };
  expect(
    await published({ format: 'sns', key: '$.a', tag: { attribute: 'kind' } }, sqsRecord('1', notification)),
  ).toEqual([
    { body: '{"a":"b"}', key: 'b', tag: 'refund', headers: { [ID]: 'n1', kind: 'refund', 'sns:subject': 'Hi' } },
  ]);
});

test("S3's records become a message each, keyed by the decoded name, and its test event is dropped", async () => {
  const record = (key, sequencer) => ({
    eventName: 'ObjectCreated:Put',
    eventTime: '2030-01-01T00:00:00.000Z',
    s3: { bucket: { name: 'uploads' }, object: { key, sequencer } },
  });
  const Records = [
    record('d%C3%ADa+1/a%2Bb.csv', '01'),
    record('d%C3%ADa+1/a%2Bb.csv', '02'),
    record('x'.repeat(1024), '03'),
  ];
  const messages = await published(
    { format: 's3' },
    sqsRecord('1', { Event: 's3:TestEvent' }),
    sqsRecord('2', { Records }),
  );
  expect(messages.map(({ body }) => JSON.parse(body))).toEqual(Records);
  expect(messages.map(({ key }) => key)).toEqual(['día 1/a+b.csv', 'día 1/a+b.csv', expect.any(String)]);
  expect(new Set(messages.map(({ headers }) => headers[ID])).size).toBe(3);
});

test("a stream's record is keyed by its item, whichever way round its key is given", async () => {
  const records = [
    streamRecord(1, { pk: { S: 'a' }, sk: { N: '1' } }),
    streamRecord(2, { sk: { N: '1' }, pk: { S: 'a' } }),
  ];
  expect(await published({ arn: STREAM_ARN, format: 'dynamodb' }, ...records)).toEqual(
    records.map((record) => ({
      body: JSON.stringify(record),
      key: 'a|1',
      tag: 'INSERT',
      headers: { [ID]: record.eventID },
    })),
  );
});

test.each([
  ['$.id', '{"id":12345678901234567890}', '12345678901234567890'],
  ['$.a', '{"a":{"n":1.10,"s":"2 \\" 3"}}', '{"n":1.10,"s":"2 \\" 3"}'],
  ["$['a b'][1].c", '{"a b":[0,{"c":false}]}', 'false'],
  ['$.missing.deeper', '{}', 'group'],
  ['$.constructor', '{}', 'group'],
  ['$.id', '{"id":null}', 'group'],
  ['$.id', '{"id":""}', 'group'],
  [{ value: 'fixed' }, 'not JSON', 'fixed'],
])('the key %j of %s is %s', async (key, body, expected) => {
  expect(await published({ key }, sqsRecord('1', body, { groupId: 'group' }))).toMatchObject([{ key: expected }]);
});

test("a source is listed among its topic's producers", async () => {
  const { deliver, context } = await openSource();
  await deliver([sqsRecord('1', 'a')]);
  expect(await recentProducers(context, await requireTopic(context, 'orders'))).toMatchObject([
    { application: 'Shop/Orders/Ingest', address: QUEUE_ARN },
  ]);
});
