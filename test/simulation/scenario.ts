/** Who acts in a run, what is checked after it, and what must have happened. A new feature adds its lines here. */
import type { Actor } from './actors/actor.ts';
import { busyKeyWorkers } from './actors/busy-key.ts';
import { consumers } from './actors/consumers.ts';
import { expiredDropper } from './actors/expiry.ts';
import { filterEditor } from './actors/filter-editor.ts';
import { grower } from './actors/grower.ts';
import { jobs } from './actors/jobs.ts';
import { operator } from './actors/operator.ts';
import { publishers } from './actors/publishers.ts';
import { rates } from './actors/rates.ts';
import { reader } from './actors/reader.ts';
import { lettersGoOnce, redriver } from './actors/redriver.ts';
import { seeker } from './actors/seeker.ts';
import { sleepers, sleepersWake } from './actors/sleepers.ts';
import { sqsUsers } from './actors/sqs.ts';
import { subscriber } from './actors/subscriber.ts';
import { tenants } from './actors/tenants.ts';
import { tuner } from './actors/tuner.ts';
import { keysKeepToTheirRecords, newKeysWork, revocationHolds } from './checks/access.ts';
import type { Check } from './checks/check.ts';
import { sameEverywhere } from './checks/content.ts';
import { oneMessageAnId } from './checks/deduplication.ts';
import {
  attemptsAreCounted,
  finishedStaysFinished,
  nothingVanishes,
  startsWhereAsked,
  unstartedSurvive,
} from './checks/delivery.ts';
import { expiredAreCountedOnce, neverLate } from './checks/expiry.ts';
import { filtersHold } from './checks/filters.ts';
import { keyOrder } from './checks/key-order.ts';
import { keyLimitHolds, keysTakeTurns, limitSpansPartitions } from './checks/keys.ts';
import { onceInAnAnswer, oneLease, staleReceipts } from './checks/leases.ts';
import { appendOrder, storedOnce, wholePages } from './checks/log.ts';
import { drains, onlyPassingErrors } from './checks/progress.ts';
import { pushAcksWhatWasAccepted, pushKeepsItsConcurrency, pushSendsWhatItHolds } from './checks/push.ts';
import { prioritiesHold, ratesHold } from './checks/rates.ts';
import { fifoHolds, visibilityHolds } from './checks/sqs.ts';
import { neverEarly, pausesHold } from './checks/timing.ts';
import { expiryIsCounted, noFalseDamage } from './checks/upkeep.ts';
import { SPILL_STEPS } from './spill-steps.ts';

export const actors: readonly Actor[] = [
  publishers,
  consumers,
  reader,
  subscriber,
  seeker,
  tuner,
  grower,
  jobs,
  operator,
  redriver,
  sqsUsers,
  tenants,
  sleepers,
  rates,
  expiredDropper,
  busyKeyWorkers,
  filterEditor,
];

export const checks: readonly Check[] = [
  onlyPassingErrors,
  drains,
  storedOnce,
  oneMessageAnId,
  appendOrder,
  wholePages,
  sameEverywhere,
  nothingVanishes,
  startsWhereAsked,
  finishedStaysFinished,
  attemptsAreCounted,
  unstartedSurvive,
  oneLease,
  onceInAnAnswer,
  staleReceipts,
  keyOrder,
  keyLimitHolds,
  limitSpansPartitions,
  keysTakeTurns,
  filtersHold,
  neverEarly,
  neverLate,
  expiredAreCountedOnce,
  pausesHold,
  pushSendsWhatItHolds,
  pushAcksWhatWasAccepted,
  pushKeepsItsConcurrency,
  ratesHold,
  prioritiesHold,
  lettersGoOnce,
  fifoHolds,
  visibilityHolds,
  expiryIsCounted,
  noFalseDamage,
  keysKeepToTheirRecords,
  revocationHolds,
  newKeysWork,
  sleepersWake,
];

/** Faults, and events that the queue passes to `logEvent`. A set of seeds that never met one of these has not tested it. */
export const requiredBranches: readonly string[] = [
  'fault: stall',
  'fault: throttle',
  'fault: failBefore',
  'fault: loseReply',
  'fault: applyLate',
  'fault: outage',
  'fault: crash',
  ...SPILL_STEPS.flatMap((step) => ['before', 'after'].map((when) => `fault: crash ${when} a spill's ${step}`)),
  'fault: partialRead',
  'fault: wake lost',
  'fault: wake refused',
  'fault: wake late',
  'fault: wake repeated',
  'fault: frame lost',
  'fault: frame refused',
  'fault: frame late',
  'fault: frame repeated',
  'fault: close unreported',
  'fault: target fails some',
  'fault: target fails',
  'fault: target is down',
  'fault: target asks for a rest',
  'fault: target hangs up',
  'fault: target answers late',
  'fault: target hangs',
  'blob read',
  'shared blob read in part',
  'whole pull acked in the next',
  'start reported',
  'filter edited',
  'batch left to fill',
  'rate limit reached',
  'tokens returned',
  'publish rate limited',
  'room reserved for a lower priority',
  'subscribing cut short',
  'a push step failed',
  'settling a push failed',
  'push probed its target',
  'push runner lease taken over',
  'void',
  'writer voided',
  'reserve unanswered',
  'claim lost',
  'slot adopted',
  'deduplication id lost',
  'deduplication id taken over',
  'timer voided',
  'resize finished',
  'timer taken over',
  'timers shared an append',
  'cursor write unanswered',
  'hole voided by a reader',
  'acks folded',
  'ack piggybacked on a lease',
  'lease lost',
  'lease narrowed',
  'lease over a key limit',
  'lone jobs took their turns',
  'move completed by a pull',
  'pull cut short',
  'resize barrier',
  'retake',
  'message expired',
  'retry expired',
  'expired messages dropped by the job',
  'scan out of time',
  'deferred message taken',
  'leases spilled',
  'spill reached below the root',
  'spill taken over',
  'spill lost',
  'lease changed during its spill',
  'lease tree replaced under a reader',
  'lease summaries refreshed',
  'lease tree emptied',
  'ack beside spilled leases',
  'spilled lease ran out',
  'spilled lease trimmed',
  'seek over spilled leases',
  'resize barrier beside spilled leases',
  'stale receipt',
  'dead letter batch taken over',
  'task batch taken over',
  'SQS queue drained',
  ...['claim lost', 'slot adopted', 'a cron failed', 'spare cron entry', 'fault: crash'].map((each) => `cron: ${each}`),
  'partition removed',
  'store drained',
  'log trimmed',
  'tombstone left',
  'poll refused: group_not_found',
  'poll refused: unauthenticated',
];

/** The seeds that once failed. A change to the actors or to the queue's calls changes what a seed does. */
export const regressionSeeds: readonly number[] = [
  67, 99, 132, 154, 169, 195, 267, 389, 560, 1694, 2176, 2215, 2350, 3068, 3962, 4973, 7333, 8182,
];
