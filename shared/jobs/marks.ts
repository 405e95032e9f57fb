// How the jobs learn what to visit. See "Quiet topics" in docs/internals/architecture.md.
//
// Appends, trims, catalog edits, seeks, dead letters and joins mark their topic or group as `active`. Each process
// writes a mark once. A job takes its lease only once it has found work. Crons have their own index by due time, which
// costs a job one half-price query when none is due.
import { bestEffort, type Context } from '../context/context.ts';
import { MARK_MS, type MarkIndex, markTime, putMark, type Subject } from '../storage/marks.ts';

/**
 * A job reads the marks of this long before its last run again. So a mark, and the change that it stands for, may land
 * this long after the mark's minute. That is longer than any request.
 */
export const MARK_OVERLAP_MS = 45_000;
/** The part of the overlap that a timer's mark may use. The rest is for clocks that disagree. */
const LATEST_DUE_MARK_MS = 15_000;

/** Has the jobs visit a topic or a group. It never throws: the sweep finds what a lost mark stood for. */
export async function markActive(context: Context, subject: Subject): Promise<void> {
  await bestEffort(context, 'marking activity', () => markOnce(context, 'active', subject, context.clock.now()));
}

/** Marks a subject beside `work`, which adds no delay, and again afterwards if that failed or the minute has changed. */
export async function whileActive<T>(context: Context, subject: Subject, work: () => Promise<T>): Promise<T> {
  const marking = markActive(context, subject);
  const result = await work().finally(() => marking);
  await markActive(context, subject);
  return result;
}

/**
 * Has the timers job visit a topic at `dueAt`. Call it after the due entry is written. Unlike an activity mark it is
 * never lost: a failure throws, and a write that was too slow for the job to see is made again under a later minute.
 */
export async function markDue(context: Context, topic: string, dueAt: number): Promise<void> {
  for (;;) {
    const at = Math.max(dueAt, context.clock.now());
    await markOnce(context, 'due', `topic ${topic}`, at);
    if (context.clock.now() < markTime(at) + MARK_MS + LATEST_DUE_MARK_MS) return;
  }
}

async function markOnce(context: Context, index: MarkIndex, subject: Subject, at: number): Promise<void> {
  const key = `${index} ${markTime(at)} ${subject}`;
  if (context.rateLimiters.marks.isLimited(key, MARK_MS)) return;
  await putMark(context, index, subject, at);
  context.rateLimiters.marks.record(key);
}
