// Subscriptions usually have handlers of their own. With priorities they share them, or a low one would never yield.
import type { HeldMessage, Inbox } from './inbox.ts';

/** A message that has waited this long is no longer overtaken. It would soon be released, and lose its share. */
const OVERTAKEN_MS = 2000;

/** The handlers that run at once, over all topics. */
export function sharedConcurrency({ settings }: Inbox): number {
  return Math.max(...[...settings.values()].map(({ concurrency }) => concurrency));
}

/** The waiting messages by topic, in the order in which the topics get a free handler. */
export function inPriorityOrder(inbox: Inbox): [string, Set<HeldMessage>][] {
  const overdueBefore = performance.now() - OVERTAKEN_MS;
  const since = ([oldest]: Set<HeldMessage>): number => Math.min(overdueBefore, oldest?.receivedMs ?? overdueBefore);
  const priority = (topic: string): number => inbox.settingsOf(topic).priority ?? 0;
  return [...inbox.waiting].sort(([a, ofA], [b, ofB]) => since(ofA) - since(ofB) || priority(b) - priority(a));
}
