import type { Context } from '../../context/context.ts';
import type { CostReport } from '../../contract/reports.ts';
import { groupBy, sumOf } from '../../lib/collections.ts';
import { freshnessOf } from '../statistics/current.ts';
import { GB, usd } from './cost-model.ts';
import { allGroups, allTopics } from './listing.ts';
import { type FunctionUsage, monthlyUsage } from './monthly-usage.ts';
import { prices } from './prices.ts';
import { usageOf, volumeOf } from './usage.ts';

type Item = CostReport['items'][number]['item'];

/** The deployment's are sent, and so billed, only while there is traffic. A group that asks has as many of its own. */
const METRICS = 4;

const METHOD =
  'An estimate, not a bill. The functions count their own requests, time, DynamoDB units and S3 requests. Those of ' +
  'the last 24 hours, or of as many as are on record, are projected to 30 days, at us-east-1 list prices of December ' +
  '2026 and without free tiers. Storage is what is stored now. Left out: data transfer, backups, logs, alarms, the ' +
  "root key's secret, sign-in, the portal and push targets. The figures of teams, topics, partitions and stores are " +
  'modelled from their last 24 hours instead: each publish has an idempotency key, and takes a pull and an ack for ' +
  'each subscription (one for every 50 messages, if that is more). They leave out waiting, the time of push, upkeep, ' +
  'duplicates, and the deduplication ids of scheduled messages.';

const descriptions: Record<Item, string> = {
  requests: 'API Gateway and CloudFront requests',
  compute: 'Lambda for publishes, acks and administration',
  writes: 'DynamoDB write units',
  reads: 'DynamoDB read units',
  blobs: 'S3 requests for large batches',
  storage: 'Messages kept in DynamoDB and S3',
  polling: 'Lambda for pulls, with the time that long polls wait',
  push: 'Lambda for push groups, with the time that targets take',
  sqs: 'Lambda for the SQS endpoint, with its long polls',
  ingest: "Lambda for sources, and their queues' SQS requests",
  wakeups: 'WebSocket connections and wake-ups',
  upkeep: 'Scheduled jobs with their storage calls, and CloudWatch metrics',
};

/** By function, the item that its Lambda cost goes to, unless that is `compute`. */
const LAMBDA_ITEMS: Readonly<Record<string, Item>> = {
  pull: 'polling',
  push: 'push',
  sqs: 'sqs',
  ingest: 'ingest',
  connections: 'wakeups',
};

export async function costReport(context: Context): Promise<CostReport> {
  const [current, groups, { functions, meteredHours }] = await Promise.all([
    allTopics(context).then((all) => usageOf(context, all)),
    allGroups(context),
    monthlyUsage(context),
  ]);
  const partitions = current.entries.flatMap((entry) => entry.partitions);
  const withMetrics =
    Number(volumeOf(partitions).dailyMessages > 0) + groups.filter(({ settings }) => settings.cloudWatchMetrics).length;
  const charges: [Item, number][] = [
    ...functions.flatMap(chargesOf),
    ['storage', sumOf(partitions, ({ cost }) => cost.storage)],
    ['upkeep', withMetrics * METRICS * prices.metricMonth],
  ];
  const items = (Object.keys(descriptions) as Item[]).map((item) => ({
    item,
    description: descriptions[item],
    estimatedMonthlyUsd: usd(sumOf(charges, ([charged, amount]) => (charged === item ? amount : 0))),
  }));
  const teams = [...groupBy(partitions, ({ topic }) => topic.settings.team)]
    .map(([team, own]) => ({ team, estimatedMonthlyUsd: volumeOf(own).estimatedMonthlyUsd }))
    .sort((a, b) => b.estimatedMonthlyUsd - a.estimatedMonthlyUsd);
  return {
    estimatedMonthlyUsd: usd(sumOf(charges, ([, amount]) => amount)),
    transferMonthlyUsd: usd((sumOf(functions, ({ responseBytes }) => responseBytes) / GB) * prices.transferGb),
    meteredHours,
    items,
    teams,
    method: METHOD,
    ...freshnessOf(current),
  };
}

function chargesOf(usage: FunctionUsage): [Item, number][] {
  const gbSeconds = usage.mbMs / 1024 / 1000;
  const charges: [Item, number][] = [
    [LAMBDA_ITEMS[usage.function] ?? 'compute', usage.invocations * prices.invocation + gbSeconds * prices.gbSecond],
    ['requests', usage.httpRequests * (usage.function === 'sqs' ? prices.cloudFrontRequest : prices.gatewayRequest)],
    ['writes', usage.writeUnits * prices.writeUnit],
    ['reads', usage.readUnits * prices.readUnit],
    ['blobs', usage.blobPuts * prices.blobPut + usage.blobGets * prices.blobGet + usage.blobLists * prices.blobList],
    ['wakeups', usage.webSocketMessages * prices.webSocketMessage],
    ['wakeups', (usage.connectionMs / 60_000) * prices.connectionMinute],
    ['ingest', usage.sqsRequests * prices.sqsRequest],
  ];
  return usage.function === 'jobs' ? charges.map(([, amount]) => ['upkeep', amount]) : charges;
}
