import type { CronMessage, CronSettings } from '../contract/crons.ts';

export interface Tick {
  readonly at: number;
  /** From this time on it is skipped. */
  readonly deadline: number;
}

/** Ticks that are due, with the message that the cron had then. Every attempt at a tick must publish the same. */
export interface ClaimedTicks {
  readonly message: CronMessage;
  readonly ticks: readonly Tick[];
}

/** A cron's place in the index of due times. An id is used once, so an entry that a cron has left is of no use again. */
export interface CronIndexEntry {
  readonly at: number;
  readonly id: string;
}

export interface CronRef {
  readonly topic: string;
  readonly topicId: string;
  readonly name: string;
}

export interface CronRecord extends CronRef {
  readonly id: string;
  readonly createdAt: number;
  readonly settings: CronSettings;
  /** The first tick that is not claimed yet. Absent while it is paused. */
  readonly nextAt?: number | undefined;
  /** No tick up to this time is claimed again, whatever the clock of a later writer says. */
  readonly claimedUntil: number;
  /** Oldest first. */
  readonly claimed: readonly ClaimedTicks[];
  readonly indexEntry?: CronIndexEntry | undefined;
  readonly lastRun?: { readonly tick: number; readonly publishedAt: number; readonly messageId: string } | undefined;
  readonly failure?: { readonly since: number; readonly code: string; readonly detail: string } | undefined;
  readonly lastSkipped?: { readonly from: number; readonly before: number } | undefined;
  readonly declared?: boolean | undefined;
  /** The CloudFormation resources that declare it. There are two while a declaration moves. */
  readonly holders?: readonly string[] | undefined;
  /** What it was when a declaration took it over. */
  readonly takenOver?: CronSettings | undefined;
  readonly planId?: string | undefined;
}

/** When the cron next has something to publish. */
export function dueTimeOf({ claimed, nextAt }: CronRecord): number | undefined {
  return claimed[0]?.ticks[0]?.at ?? nextAt;
}

/** Its name in the audit log and in a sync plan. */
export function cronEntity(topic: string, name: string): string {
  return `${topic}/${name}`;
}
