import type { PushTarget } from '../contract/groups.ts';
import { pushLimits } from '../contract/push.ts';
import type { Failure } from '../effects/outbound-call.ts';
import { digest } from '../lib/digest.ts';
import type { TargetHealth } from '../storage/push.ts';

/**
 * A circuit breaker. A failed call may be the fault of the target or of a message, and only other calls can tell which.
 *
 * - After three failures in a row, or a `Retry-After`, the target is probed with one message at a time.
 * - Any successful call restores normal delivery.
 *
 * A message is `doubted` when a call with it fails, and becomes a `culprit` when a later call without it succeeds.
 * Further failures of culprits do not indicate an outage, however many they are.
 *
 * A probe uses an attempt only if its failure could be the message's fault, every other message that could be sent has
 * also failed, and at most three messages, besides up to 100 culprits, have failed alone since the last success.
 */
const FAILURES_TO_BACK_OFF = 3;
const FIRST_BACKOFF_MS = 1000;
/** If more messages than this, culprits aside, fail on their own with no success between, the target is at fault. */
const MAX_POISON_RUN = 3;
const SUSPECTS_KEPT = 10;
const CULPRITS_KEPT = 100;

/** The circumstances of a failed call. */
export interface FailedCall {
  readonly ids: readonly string[];
  /** In an ordered subscription, the first message of each key. Otherwise all of them. */
  readonly leadingIds: readonly string[];
  /** Set for a probe. It is `last` if every candidate message had already failed alone. */
  readonly probe?: 'open' | 'last' | undefined;
  /** Its one message is all that the group has to deliver. */
  readonly lone: boolean;
}

/** Which messages of a failed call use an attempt. `spareLast` is all except those on their last attempt. */
export type Charge = 'all' | 'spareLast' | 'none';

/** The stored health, or a clean one if the push settings have changed, since the change may have fixed the problem. */
export function healthOf(stored: TargetHealth | undefined, settings: PushTarget | null): TargetHealth {
  const target = digest(JSON.stringify(settings), 12);
  if (stored?.target === target) return stored;
  const { lastSuccessAt, lastError } = stored ?? {};
  return { target, failures: 0, level: 0, suspects: [], doubted: [], culprits: [], lastSuccessAt, lastError };
}

export function backedOffUntil({ probeAt = 0, askedUntil = 0 }: TargetHealth): number {
  return Math.max(probeAt, askedUntil);
}

/** `doubted` is as it stood when the call began: one that was already under way says nothing of a later failure. */
export function afterSuccess(
  health: TargetHealth,
  call: { readonly ids: readonly string[]; readonly doubted: readonly string[] },
  now: number,
): TargetHealth {
  const sent = new Set(call.ids);
  const culprits = latest(health.culprits, call.doubted, CULPRITS_KEPT).filter((id) => !sent.has(id));
  const doubted = health.doubted.filter((id) => !sent.has(id) && !call.doubted.includes(id));
  return { ...health, failures: 0, level: 0, probeAt: undefined, suspects: [], doubted, culprits, lastSuccessAt: now };
}

/** The messages whose failure would say nothing new about the target, those that failed longest ago first. */
export function knownToFail({ culprits, suspects }: TargetHealth): string[] {
  return latest(culprits, suspects, Number.POSITIVE_INFINITY);
}

function latest(earlier: readonly string[], added: readonly string[], count: number): string[] {
  return [...earlier.filter((id) => !added.includes(id)), ...added].slice(-count);
}

export function chargeFor(before: TargetHealth, failure: Failure, call: FailedCall): Charge {
  if (failure.retryAfterMs !== undefined) return 'none';
  const unexplained = before.suspects.filter((id) => !before.culprits.includes(id));
  if ((call.lone || call.probe === 'last') && failure.mayBeMessageFault && unexplained.length <= MAX_POISON_RUN)
    return 'all';
  if (call.probe) return 'none';
  if (before.level > 0 || before.failures + 1 >= FAILURES_TO_BACK_OFF) return 'none';
  return call.ids.length === 1 && before.failures === 0 && failure.mayBeMessageFault ? 'all' : 'spareLast';
}

export function afterFailure(before: TargetHealth, failure: Failure, call: FailedCall, now: number): TargetHealth {
  const { detail, retryAfterMs } = failure;
  const alone = call.ids.length === 1 ? call.ids : [];
  const failures = before.failures + 1;
  const charge = chargeFor(before, failure, call);
  // A message that is on its way to the dead letters says nothing new about the target by failing again.
  const isNews = !alone.some((id) => knownToFail(before).includes(id)) || charge === 'none';
  const backsOff = call.probe ? isNews : before.level === 0 && (failures >= FAILURES_TO_BACK_OFF || !!retryAfterMs);
  const level = before.level + Number(backsOff);
  // If the message is at fault, the target needs no long backoff.
  const doublings = charge === 'all' ? 0 : level - 1;
  const waitMs = Math.min(FIRST_BACKOFF_MS * 2 ** doublings, pushLimits.backoffSeconds * 1000);
  return {
    ...before,
    failures,
    level,
    probeAt: backsOff || call.probe ? now + (retryAfterMs || waitMs) : before.probeAt,
    askedUntil: retryAfterMs ? Math.max(before.askedUntil ?? 0, now + retryAfterMs) : before.askedUntil,
    suspects: latest(before.suspects, alone, SUSPECTS_KEPT),
    doubted: latest(before.doubted, failure.mayBeMessageFault ? call.leadingIds : [], CULPRITS_KEPT),
    lastError: { at: now, detail },
  };
}
