const KIB = 1024;
const MIB = 1024 * KIB;
const HOUR = 3600;
const DAY = 24 * HOUR;

/** Every bound that a caller can meet. */
export const limits = {
  /** Body, key, tag and headers together. */
  messageBytes: 4 * MIB,
  batchMessages: 1000,
  keyCharacters: 512,
  tagCharacters: 128,
  headers: 64,
  headerNameCharacters: 256,
  idempotencyKeyCharacters: 256,
  idempotencyWindowSeconds: DAY,
  deduplicationIdCharacters: 256,
  deduplicationWindowSeconds: 30 * DAY,
  /** Lambda's bound on a serialised event or result. */
  lambdaPayloadBytes: 6 * MIB,
  /** A request body after gzip is undone: room for the largest message with every character escaped. */
  inflatedBodyBytes: 25 * MIB,
  jsonDepth: 16,
  jsonValues: 200_000,
  /** How long API Gateway waits for a function. */
  gatewaySeconds: 30,
  partitions: 256,
  /** Resizes of one topic that still have messages from before them in the log. */
  retainedResizes: 64,
  minRetentionSeconds: 60,
  retentionSeconds: 365 * DAY,
  delaySeconds: 365 * DAY,
  expiresInSeconds: 730 * DAY,
  batchWindowSeconds: 300,
  waitSeconds: 20,
  leaseSeconds: 12 * HOUR,
  attempts: 100,
  priority: 9,
  minMessagesPerSecond: 0.01,
  maxMessagesPerSecond: 100_000,
  retryDelaySeconds: 12 * HOUR,
  reasonCharacters: 256,
  errorMessageCharacters: 1024,
  errorStackCharacters: 2048,
  errorCauses: 5,
  subscriptionsPerGroup: 64,
  subscriptionsPerTopic: 500,
  tagsPerSubscription: 50,
  filterBytes: 4 * KIB,
  /** A sync request has a filter 6 levels down, which leaves this much of `jsonDepth`. */
  filterDepth: 10,
  filterConditions: 256,
  filterStepsPerByte: 8,
  /** Node finds text of up to this length in linear time. */
  filterWildcardCharacters: 250,
  membersPerGroup: 1000,
  memberExpirySeconds: 60,
  /** The longest pause between the pulls of a consumer that waits for wake-ups. */
  idlePullSeconds: 118,
  ticketSeconds: 60,
  /** API Gateway ends a WebSocket connection after this long. */
  connectionSeconds: 2 * HOUR,
  waitingReadersPerTopic: 100,
  /** How many unfinished messages a pull that chooses by key passes in each partition. */
  orderedLookaheadMessages: 16_000,
  inFlightPerKey: 10_000,
  /** The decoded size of the batches that one lease takes its messages from. */
  orderedLookaheadBytes: 64 * MIB,
  /** On one partition of a subscription, besides those in its cursor. A lease is one pull's messages. */
  openLeases: 200_000,
  orderedOpenLeases: 5000,
  /** A cursor of this size takes no new leases until some are finished. */
  cursorBytes: 4 * KIB,
  scopesPerKey: 100,
  pageItems: 1000,
} as const;

export const defaults = {
  pullMessages: 50,
  leaseSeconds: 30,
  pageItems: 100,
  retentionSeconds: 7 * DAY,
  deduplicationWindowSeconds: DAY,
  maxPartitionBytes: 10_000_000_000,
  deadLetterRetentionSeconds: 14 * DAY,
  dailyMessagesPerPartition: 1_000_000,
  failTopicPartitions: 2,
  lagAlertMessages: 10_000,
} as const;
