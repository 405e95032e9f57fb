import type { Jwks } from 'aws-jwt-verify/jwk';
import { LRUCache } from 'lru-cache';
import type { FailedConsumer } from '../contract/error-details.ts';
import type { Clock } from '../lib/clock.ts';
import { RateLimiter } from '../lib/rate-limiter.ts';
import { TtlCache } from '../lib/ttl-cache.ts';
import type { LeaseNode } from '../model/lease-tree.ts';
import type { GroupRecord, TopicRecord } from '../model/records.ts';
import type { MemberRecord } from '../storage/members.ts';
import type { ListedWaiter } from '../storage/waiters.ts';
import { LogCache } from './log-cache.ts';

const LEASE_NODE_BYTES = 8 * 1024 * 1024;

/** What a process remembers between requests. Correctness never depends on an entry being here. */
export class Caches {
  readonly log = new LogCache();
  readonly leaseNodes = new LRUCache<string, LeaseNode>({ maxSize: LEASE_NODE_BYTES });
  /** By cursor, whether it had spilled leases. */
  readonly spilledCursors: TtlCache<boolean>;
  /** By partition, the slot that this process read last. */
  readonly lastReadSlots: TtlCache<number>;
  /** By group and member name, as of the member's last heartbeat. */
  readonly members: TtlCache<MemberRecord>;
  readonly membersById: TtlCache<MemberRecord>;
  /** By large group, the names of all its members. */
  readonly memberNames: TtlCache<readonly string[]>;
  /** By group and digest, the consumer that dead letters name, or none if it is unknown. */
  readonly failedConsumers: TtlCache<readonly FailedConsumer[]>;
  /** By group and session, whether its last short poll was empty. */
  readonly idleSessions: TtlCache<boolean>;
  /** By group and consumer, whether its last pull found only messages of busy keys. */
  readonly blockedConsumers: TtlCache<boolean>;
  /** By group, whether the last pull that got messages got an isolated one. */
  readonly isolatedLast: TtlCache<boolean>;
  /** By subscriptions and consumer, the turn of its next pull among the lower priorities. */
  readonly priorityTurns: TtlCache<number>;
  /** By group or topic id, who waits for wake-ups. */
  readonly waiters: TtlCache<readonly ListedWaiter[]>;
  /** By the id that wake-ups are paced by, when its token bucket is full again. */
  readonly wakeupsRefilledAt: TtlCache<number>;
  /** By OIDC issuer. */
  readonly issuerKeys: TtlCache<Jwks>;
  /** The whole catalog, for reports, if it is large. */
  readonly topicList: TtlCache<readonly TopicRecord[]>;
  readonly groupList: TtlCache<readonly GroupRecord[]>;

  constructor(clock: Clock) {
    this.spilledCursors = new TtlCache(clock);
    this.lastReadSlots = new TtlCache(clock);
    this.members = new TtlCache(clock);
    this.membersById = new TtlCache(clock);
    this.memberNames = new TtlCache(clock);
    this.failedConsumers = new TtlCache(clock);
    this.idleSessions = new TtlCache(clock);
    this.blockedConsumers = new TtlCache(clock);
    this.isolatedLast = new TtlCache(clock);
    this.priorityTurns = new TtlCache(clock);
    this.waiters = new TtlCache(clock);
    this.wakeupsRefilledAt = new TtlCache(clock);
    this.issuerKeys = new TtlCache(clock);
    this.topicList = new TtlCache(clock);
    this.groupList = new TtlCache(clock);
  }
}

/** The billed calls that a process makes only now and then. Each caller states its interval. */
const RATE_LIMITED = [
  'activityReports',
  'alertUpdates',
  'blobProbes',
  'deadLetterBlobListings',
  'groupWakeups',
  'heartbeats',
  'issuerKeyFetches',
  'keyUseRecords',
  'marks',
  'producerRecords',
  'quietWakeups',
  'quotaRefusalAlerts',
  'quotaWarnings',
  'setAsideReports',
  'settingsRebalances',
  'timerChecks',
] as const;

export type RateLimiters = Readonly<Record<(typeof RATE_LIMITED)[number], RateLimiter>>;

export function createRateLimiters(clock: Clock): RateLimiters {
  return Object.fromEntries(RATE_LIMITED.map((name) => [name, new RateLimiter(clock)])) as RateLimiters;
}
