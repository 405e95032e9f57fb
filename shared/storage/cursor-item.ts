import type { Cursor, Lease, LeasePart, LeaseState, SpillState } from '../model/cursor.ts';
import { withTombstones } from '../model/lease-summary.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { Item } from './expression.ts';
import { parseNodeRef, parseTombstone } from './node-ref-encoding.ts';
import { damagedItem, formatOffsets, parseOffsets, parseWhole } from './offset-encoding.ts';

/*
 * A lease is three attributes of its cursor, so that a write can be conditional on one lease alone:
 *   S<id>  the offset that it starts at; the offsets in the other two count from here
 *   L<id>  member|part;part|reason, each part being state,attempt,deadline,slot,offsets with numbers in base 36
 *          A lease with a member has no reason. In its place it may have `started:` and a set of offsets.
 *   A<id>  a set with one element for each ack call
 *
 * Once leases have spilled, `tree` points to their root, and X<id> is the tombstone of a lease in that tree.
 */
export function leaseAttributes(id: string): { start: string; encoded: string; acks: string; tombstone: string } {
  return { start: `S${id}`, encoded: `L${id}`, acks: `A${id}`, tombstone: `X${id}` };
}

const STARTED = 'started:';

const STATE_CODES: Record<LeaseState, string> = {
  held: 'h',
  returned: 'r',
  retrying: 'm',
  dying: 'd',
  blocking: 'e',
  blocked: 'b',
};
const STATES = new Map(Object.entries(STATE_CODES).map(([state, letter]) => [letter, state as LeaseState]));

export function encodeLease({
  start,
  member,
  parts,
  reason,
  started,
}: Pick<Lease, 'start' | 'member' | 'parts' | 'reason' | 'started'>): string {
  const formatPart = ({ state, attempt, deadline, slot, offsets }: LeasePart): string =>
    [
      STATE_CODES[state],
      ...[attempt, deadline, slot].map((n) => n.toString(36)),
      formatOffsets(offsets.shift(-start)),
    ].join();
  const listed = parts.filter(({ offsets }) => !offsets.isEmpty).map(formatPart);
  return [member, listed.join(';'), started ? STARTED + formatOffsets(started.shift(-start)) : reason].join('|');
}

function parsePart(text: string, start: number, acked: OffsetSet): LeasePart {
  const [letter = '', attempt, deadline, slot, offsets, surplus] = text.split(',');
  const state = STATES.get(letter);
  if (!state || !offsets || surplus !== undefined) throw damagedItem();
  return {
    state,
    attempt: parseWhole(attempt),
    deadline: parseWhole(deadline),
    slot: parseWhole(slot),
    offsets: parseOffsets(offsets).subtract(acked).shift(start),
  };
}

function toLease(item: Item, id: string): Lease {
  const names = leaseAttributes(id);
  const encoded = item[names.encoded] as string;
  const acks = item[names.acks] as ReadonlySet<string> | undefined;
  const bytes = 2 * names.start.length + 5 + encoded.length + [...(acks ?? [])].join('').length;
  return decodeLease(id, item[names.start] as number, { encoded, acks, bytes });
}

export function decodeLease(id: string, start: number, stored: Lease['stored']): Lease {
  const { encoded, acks } = stored;
  const acked = OffsetSet.union([...(acks ?? [])].map(parseOffsets));
  const [member = '', parts = '', ...reason] = encoded.split('|');
  if (reason.length === 0) throw damagedItem();
  const last = reason.join('|');
  const hasStarts = member !== '' && last.startsWith(STARTED);
  return {
    id,
    start,
    member,
    ...(hasStarts ? { reason: '', started: parseOffsets(last.slice(STARTED.length)).shift(start) } : { reason: last }),
    parts: (parts ? parts.split(';') : [])
      .map((part) => parsePart(part, start, acked))
      .filter((part) => !part.offsets.isEmpty),
    stored,
  };
}

function idsOf(item: Item, prefix: 'L' | 'X'): string[] {
  return Object.keys(item)
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(1))
    .sort();
}

function toSpillState(item: Item): SpillState {
  const tombstones = idsOf(item, 'X').map((id) => parseTombstone(id, item[leaseAttributes(id).tombstone] as string));
  return {
    generation: (item.generation as number | undefined) ?? 0,
    root: item.tree === undefined ? undefined : withTombstones(parseNodeRef(item.tree as string), tombstones),
    claimedAt: item.spillAt as number | undefined,
  };
}

export function toCursor(item: Item): Cursor {
  const spill = toSpillState(item);
  return {
    epoch: item.epoch as number,
    version: item.version as number,
    next: item.next as number,
    slot: item.slot as number,
    expired: item.expired as number,
    skipped: item.skipped as number,
    hole: item.holeAt === undefined ? undefined : { notedAt: item.holeAt as number, below: item.holeBelow as number },
    seekId: item.seekId as string | undefined,
    turn: item.turn === undefined ? undefined : { count: item.turn as number, keyHash: item.turnKey as number },
    leases: idsOf(item, 'L').map((id) => toLease(item, id)),
    unloaded: spill.root?.leases ? [spill.root] : [],
    spill,
  };
}
