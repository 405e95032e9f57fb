import { defaults, limits } from '../../contract/limits.ts';
import type { Setting } from '../../contract/status.ts';
import { type DeploymentSettings, deploymentSettings } from '../../model/deployment.ts';
import { subjectLimits } from './feature-limits.ts';
import { fixedSettings } from './fixed-settings.ts';

const limitMeanings: Record<keyof typeof limits, string> = {
  messageBytes: 'The largest message: body, key, tag and headers together.',
  batchMessages: 'Messages in one publish, pull or ack.',
  keyCharacters: "The length of a message's key.",
  tagCharacters: "The length of a message's tag.",
  headers: 'Headers on one message.',
  headerNameCharacters: "The length of a header's name.",
  idempotencyKeyCharacters: 'The length of an idempotency key.',
  idempotencyWindowSeconds: 'How long an idempotency key keeps a repeated publish from being stored again.',
  deduplicationIdCharacters: "The length of a message's deduplication id.",
  deduplicationWindowSeconds: 'The longest that a topic remembers a deduplication id.',
  lambdaPayloadBytes: 'A request or a response, as Lambda serialises it.',
  inflatedBodyBytes: 'A request body after gzip is undone.',
  jsonDepth: 'How deeply the JSON of a request may nest.',
  jsonValues: 'Values in the JSON of a request.',
  gatewaySeconds: 'How long the gateway waits for an answer.',
  partitions: 'Partitions of one topic.',
  retainedResizes: 'Resizes of one topic that still have messages from before them in the log.',
  minRetentionSeconds: 'The shortest retention.',
  retentionSeconds: 'The longest retention.',
  delaySeconds: 'The longest delay of a scheduled message.',
  expiresInSeconds: 'The highest `expiresInSeconds` of a message.',
  batchWindowSeconds: 'The longest that a message waits for a full batch.',
  waitSeconds: 'The longest that a pull waits for a message.',
  leaseSeconds: 'The longest lease.',
  attempts: 'The highest `maxAttempts`.',
  priority: 'The highest `priority` of a subscription.',
  minMessagesPerSecond: 'The lowest rate limit of a topic or a subscription.',
  maxMessagesPerSecond: 'The highest rate limit of a topic or a subscription.',
  retryDelaySeconds: 'The longest wait before a retry, and the longest delay of a release.',
  reasonCharacters: 'The length of the reason given with a nack.',
  errorMessageCharacters: "The length of an error's message on a dead letter.",
  errorStackCharacters: "The length of an error's stack on a dead letter.",
  errorCauses: 'The causes of an error that a dead letter keeps.',
  subscriptionsPerGroup: 'Topics that one group subscribes to.',
  subscriptionsPerTopic: 'Groups that subscribe to one topic.',
  tagsPerSubscription: "Tags in one subscription's `tags`.",
  filterBytes: "A subscription's filter, as compact JSON.",
  filterDepth: "How deeply a filter's objects and lists may nest, and the fields in one path.",
  filterConditions:
    "A filter's operators, lists of values and nested objects. Those beside an `$or` count once for each alternative.",
  filterStepsPerByte:
    'Values that a filter looks at for each byte of a body, after the first 100,000. A message that needs more is delivered.',
  filterWildcardCharacters: 'The length of one wildcard in a filter.',
  membersPerGroup: 'Members of one group.',
  memberExpirySeconds: 'How long a member counts as live after its last call.',
  idlePullSeconds: 'The longest pause of a consumer that waits for wake-ups. It counts as live for this much longer.',
  ticketSeconds: 'How long a ticket for wake-ups can be used.',
  connectionSeconds: 'How long a connection for wake-ups lasts.',
  waitingReadersPerTopic: 'Readers without a group that wait for wake-ups on one topic.',
  orderedLookaheadMessages:
    'How many unfinished messages of a partition are searched for key order, `fair` and `maxInFlightPerKey`.',
  inFlightPerKey: "The highest value of a subscription's `maxInFlightPerKey`.",
  orderedLookaheadBytes: 'The decoded size of the batches that one lease may take its messages from.',
  openLeases: 'Open leases on one partition of a subscription, besides those in its cursor. A lease is one pull.',
  orderedOpenLeases: 'The same, for an ordered subscription.',
  cursorBytes: 'A cursor of this size takes no new leases until some are finished.',
  scopesPerKey: 'Scopes of one API key.',
  pageItems: 'Items on one page of a list.',
};

/** Those that a deployment can change are listed as its settings instead. */
const defaultMeanings: Record<Exclude<keyof typeof defaults, keyof DeploymentSettings>, string> = {
  pullMessages: 'The most messages that a pull returns, unless it gives `max`.',
  leaseSeconds: 'How long a pull leases its messages, unless it gives `leaseSeconds`.',
  pageItems: 'Items on one page of a list, unless the request gives `limit`.',
  deduplicationWindowSeconds: 'How long a topic remembers a deduplication id, unless it says otherwise.',
  dailyMessagesPerPartition: 'The expected daily messages for which a new topic gets each partition.',
  failTopicPartitions: 'Partitions of a new fail topic.',
  lagAlertMessages: 'The lag at which an alert fires, unless the topic or the subscription says otherwise.',
};

export function listSettings(current: DeploymentSettings): Setting[] {
  const standard = deploymentSettings.parse({});
  const deployed = (Object.keys(deploymentSettings.shape) as (keyof DeploymentSettings)[]).map((name) => ({
    name,
    kind: 'deployment' as const,
    default: standard[name],
    value: current[name],
    description: deploymentSettings.shape[name].description ?? '',
  }));
  return [
    ...deployed,
    ...fixedSettings<keyof typeof defaultMeanings>('default', 'defaults', defaults, defaultMeanings),
    ...fixedSettings('limit', 'limits', limits, limitMeanings),
    ...subjectLimits(),
  ];
}
