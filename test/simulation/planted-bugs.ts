import type { BatchGetItemOutput } from '@aws-sdk/client-dynamodb';
import type { Call, Endpoint } from '../../functions/http/endpoint.ts';
import type { Outbound } from '../../shared/context/outbound.ts';
import type { pullRoutes } from '../../shared/contract/delivery.ts';
import { decodeBatch, encodeBatch } from '../../shared/model/batch-encoding.ts';
import type { Around, Input, StorageCall } from '../support/memory/calls.ts';
import { spillStepOf } from './spill-steps.ts';

export interface PlantedBug {
  readonly name: string;
  /** The kind of violation that must be reported. */
  readonly symptom: string;
  /** A seed that shows the bug, and is tried first. If a change outdates it, the search only takes longer. */
  readonly likelySeed?: number;
  /** Between the queue and its storage. */
  readonly bug?: Around;
  /** Between push and its targets. */
  readonly outbound?: (real: Outbound) => Outbound;
  /** Between authorisation and an endpoint. */
  readonly endpoint?: (real: Endpoint) => Endpoint;
}

function withoutUnusedPlaceholders(input: Input): Input {
  const used = [input.ConditionExpression, input.KeyConditionExpression, input.UpdateExpression]
    .join()
    .match(/[#:]\w+/g);
  const keepUsed = <T>(all: Record<string, T> = {}) =>
    Object.fromEntries(Object.entries(all).filter(([placeholder]) => used?.includes(placeholder)));
  return {
    ...input,
    ExpressionAttributeNames: keepUsed(input.ExpressionAttributeNames),
    ExpressionAttributeValues: keepUsed(input.ExpressionAttributeValues),
  };
}

/** As if the author of these calls had forgotten the clauses about some attributes. */
function forgetting(attributes: RegExp, chosen: (call: StorageCall) => boolean): Around {
  return (call, send) => {
    const { input } = call;
    const field = input.KeyConditionExpression ? 'KeyConditionExpression' : 'ConditionExpression';
    if (!input[field] || !chosen(call)) return send();
    const kept = input[field]
      .split(' AND ')
      .filter((clause) => !attributes.test(input.ExpressionAttributeNames?.[clause.match(/#\w+/)?.[0] ?? ''] ?? ''));
    return send(withoutUnusedPlaceholders({ ...input, [field]: kept.join(' AND ') || undefined }));
  };
}

/** As if a setting of a stored record were understood as another. */
function misreading(stored: string, understood: string): Around {
  return async (_call, send) => {
    const output = await send();
    const json = output.Item?.json?.S;
    return json ? { Item: { ...output.Item, json: { S: json.replaceAll(stored, understood) } } } : output;
  };
}

const isSlot = ({ operation, table }: StorageCall) => operation === 'putItem' && table === 'main';
const isVoid = (call: StorageCall) => isSlot(call) && !call.input.Item?.w;
const under = (prefix: string) => (call: StorageCall) => call.key.startsWith(prefix);

/** As if the request kept nothing of its authorisation but the verdict. */
function withoutRequestState(real: Endpoint): Endpoint {
  return { ...real, answer: (call) => real.answer({ ...call, context: { ...call.context, request: undefined } }) };
}

/** A long poll as a row of short ones, each for whichever group has the name by then. */
function pollingByName(real: Endpoint): Endpoint {
  if (real.operation !== 'pull') return real;
  const answer = async (call: Call<typeof pullRoutes.pull>) => {
    const { context, body } = call;
    for (let tick = 0; ; tick++) {
      const short = { ...call, body: { ...body, waitSeconds: 0, ack: tick === 0 ? body.ack : [] } };
      const response = (await withoutRequestState(real).answer(short)) as { messages: unknown[] };
      if (response.messages.length > 0 || tick === body.waitSeconds) return response;
      await context.clock.sleep(1000);
    }
  };
  return { ...real, answer: answer as Endpoint['answer'] };
}

/** Each is a mistake that one line of `shared/` could make. */
export const plantedBugs: readonly PlantedBug[] = [
  { name: 'a void overwrites a segment', symptom: 'misplaced', likelySeed: 2, bug: forgetting(/^pk$/, isVoid) },
  {
    name: 'a slow writer overwrites a void',
    symptom: 'skipped',
    likelySeed: 3,
    bug: forgetting(/^pk$/, (call) => isSlot(call) && !isVoid(call)),
  },
  { name: 'a publish record is overwritten', symptom: 'duplicated', bug: forgetting(/^revision$/, under('publish#')) },
  {
    name: 'a deduplication id is claimed whoever has it',
    symptom: 'id stored twice',
    bug: forgetting(/^revision$/, ({ key }) => /^publish#.* id$/.test(key)),
  },
  {
    name: 'a head takes any routing version',
    symptom: 'key order',
    likelySeed: 32,
    bug: forgetting(/^routingVersion$/, under('head#')),
  },
  {
    name: 'a lease is retaken whatever became of it',
    symptom: 'two leases',
    bug: forgetting(/^(L|version$)/, under('cursor#')),
  },
  { name: 'a retake overlooks new acks', symptom: 'repeated', likelySeed: 8, bug: forgetting(/^A/, under('cursor#')) },
  {
    name: 'a spill drops a lease that has changed',
    symptom: 'repeated',
    likelySeed: 7,
    bug: forgetting(/^[SLA]/, (call) => spillStepOf(call) === 'commit'),
  },
  {
    name: 'a spilled lease is changed whatever became of it',
    symptom: 'two leases',
    likelySeed: 24,
    bug: forgetting(/^(X|generation$)/, (call) => under('cursor#')(call) && !spillStepOf(call)),
  },
  {
    name: 'a seek keeps the epoch',
    symptom: 'stale receipt',
    likelySeed: 3,
    bug: (call, send) => {
      const { input } = call;
      return input.Item?.epoch ? send({ ...input, Item: { ...input.Item, epoch: { N: '0' } } }) : send();
    },
  },
  {
    name: 'a retry is finished though the fail topic was not written',
    symptom: 'lost',
    bug: async (call, send) => (call.table === 'fail' && call.input.Item?.w ? {} : send()),
  },
  {
    name: 'what expires is not counted',
    symptom: 'uncounted',
    bug: async (call, send) => {
      const output = await send();
      const forget = {
        UpdateExpression: 'SET #count = :none',
        ExpressionAttributeNames: { '#count': 'expired' },
        ExpressionAttributeValues: { ':none': { N: '0' } },
      };
      if (call.operation === 'updateItem' && under('cursor#')(call))
        await send({ TableName: call.input.TableName, Key: call.input.Key, ...forget });
      return output;
    },
  },
  {
    name: 'a lease is stored without its starts',
    symptom: 'unstarted',
    likelySeed: 10,
    bug: (call, send) => {
      const values = Object.entries(call.input.ExpressionAttributeValues ?? {});
      if (!under('cursor#')(call) || !values.some(([, { S }]) => S?.includes('|started:'))) return send();
      const cut = values.map(([name, value]) => [name, value.S ? { S: value.S.replace(/started:.*/, '') } : value]);
      return send({ ...call.input, ExpressionAttributeValues: Object.fromEntries(cut) });
    },
  },
  {
    name: "a cron's tick is published without a publish record",
    symptom: 'tick repeated',
    bug: async (call, send) => (under('publish#')(call) ? {} : send()),
  },
  {
    name: 'a rate limit forgets the tokens that were taken',
    symptom: 'too fast',
    likelySeed: 4,
    bug: async (call, send) => {
      if (!under('rate#')(call)) return send();
      return call.writes ? forgetting(/./, () => true)(call, send) : {};
    },
  },
  {
    name: 'a retry forgets when its message expires',
    symptom: 'late',
    likelySeed: 111,
    bug: async ({ table, input }, send) => {
      const batch = table === 'fail' && input.Item?.d?.B;
      if (!batch) return send();
      const envelopes = (await decodeBatch(Buffer.from(batch))).map((each) => ({ ...each, expiresAt: undefined }));
      return send({ ...input, Item: { ...input.Item, d: { B: await encodeBatch(envelopes) } } });
    },
  },
  {
    name: 'a fair pull does not read whose turn it is',
    symptom: 'unfair',
    likelySeed: 26,
    bug: async (_call, send) => {
      const output = await send();
      const tables = Object.values((output as BatchGetItemOutput).Responses ?? {});
      for (const items of tables) items.splice(0, items.length, ...items.map(({ turn: _turn, ...item }) => item));
      return output;
    },
  },
  {
    name: "a key's limit is off by one",
    symptom: 'key limit',
    likelySeed: 13,
    bug: misreading('"maxInFlightPerKey":1', '"maxInFlightPerKey":2'),
  },
  {
    name: "a pull overlooks a filter's second condition",
    symptom: 'unfiltered',
    likelySeed: 41,
    bug: misreading(',"count":[2]', ''),
  },
  { name: 'timers fire before they are due', symptom: 'early', bug: forgetting(/^sk$/, under('due#')) },
  {
    name: 'a message is finished though its dead letter was not written',
    symptom: 'lost',
    likelySeed: 4,
    bug: async (call, send) => (call.writes && under('dead#')(call) ? {} : send()),
  },
  {
    name: 'push overlooks the messages that its target lists as failed',
    symptom: 'lost',
    likelySeed: 32,
    outbound: (real) => ({ ...real, post: async (call) => ({ ...(await real.post(call)), body: '' }) }),
  },
  {
    name: "push takes its group's turn whoever has it",
    symptom: 'crowded',
    likelySeed: 7,
    bug: async (call, send) => {
      if (!call.key.startsWith('push')) return send();
      return call.operation === 'getItem' ? {} : forgetting(/./, () => true)(call, send);
    },
  },
  {
    name: 'a topic is looked up by name after authorisation',
    symptom: 'wrong record',
    likelySeed: 6,
    endpoint: (real) => (real.operation === 'pull' ? real : withoutRequestState(real)),
  },
  {
    name: 'an empty pull overlooks the timers when it says when to come back',
    symptom: 'slept',
    likelySeed: 20,
    bug: async (call, send) => (under('due#')(call) && call.input.Limit === 1 ? { Items: [] } : send()),
  },
  { name: 'a long poll follows its group by name', symptom: 'wrong record', likelySeed: 26, endpoint: pollingByName },
  {
    name: 'a long poll checks its key only at the start',
    symptom: 'revoked key',
    likelySeed: 11,
    endpoint: withoutRequestState,
  },
];
