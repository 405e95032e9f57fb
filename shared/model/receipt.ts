import { createHmac, timingSafeEqual } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { base36 } from '../lib/base36.ts';
import type { Cursor, CursorRef, Lease } from './cursor.ts';
import { OffsetSet } from './offset-set.ts';
import type { GroupRecord } from './records.ts';

/*
 * A receipt is `<lease>.<signature>.<offset>.<checksum>`. The lease reference is signed with its group's secret, once
 * for all its messages. The offset only selects among messages that the consumer already holds, so a checksum is
 * enough.
 */
const SIGNATURE_CHARACTERS = 16;
const CHECK_RANGE = 36 ** 4;

/** A lease, as its receipts name it. */
export interface LeaseRef {
  readonly cursor: CursorRef;
  readonly epoch: number;
  readonly id: string;
  readonly start: number;
  /** How many receipts were given out for it. */
  readonly count: number;
  readonly member: string;
}

/** The receipts of one lease in one request. */
export interface LeaseReceipts extends LeaseRef {
  readonly offsets: OffsetSet;
  readonly receipts: readonly { readonly text: string; readonly offset: number }[];
}

type Signer = Pick<GroupRecord, 'receiptSecret'>;

function sign({ receiptSecret }: Signer, leaseRef: string): string {
  return createHmac('sha256', receiptSecret).update(leaseRef).digest('base64url').slice(0, SIGNATURE_CHARACTERS);
}

function suffix(seed: number, distance: number): string {
  const position = base36(distance);
  return `.${position}.${base36(crc32(position, seed) % CHECK_RANGE)}`;
}

export function receiptWriter(
  group: Signer,
  { cursor, epoch, id, start, count, member }: LeaseRef,
): (offset: number) => string {
  const numbers = [cursor.partition, epoch, start, count].map((number) => number.toString(36));
  const leaseRef = [
    cursor.retries ? 'f' : 't',
    cursor.subscriptionId,
    cursor.memberId ?? '',
    id,
    member,
    ...numbers,
  ].join('-');
  const signed = `${leaseRef}.${sign(group, leaseRef)}`;
  const seed = crc32(signed);
  return (offset) => signed + suffix(seed, offset - start);
}

function readLeaseRef(group: Signer, signed: string): LeaseRef | undefined {
  const [leaseRef = ''] = signed.split('.');
  const [given, expected] = [Buffer.from(signed), Buffer.from(`${leaseRef}.${sign(group, leaseRef)}`)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  const [kind, subscriptionId = '', memberId, id = '', member = '', ...numbers] = leaseRef.split('-');
  const [partition = 0, epoch = 0, start = 0, count = 0] = numbers.map((number) => Number.parseInt(number, 36));
  return {
    cursor: { subscriptionId, retries: kind === 'f', partition, memberId: memberId || undefined },
    epoch,
    id,
    start,
    count,
    member,
  };
}

interface ReadLease {
  readonly signed: string;
  readonly leaseRef: LeaseRef;
  readonly seed: number;
  readonly receipts: { text: string; offset: number }[];
}

/** Groups receipts by lease, or returns the index of the first receipt that this group did not issue. */
export function readReceipts(
  group: Signer,
  texts: readonly string[],
): LeaseReceipts[] | { readonly invalidAt: number } {
  const leases = new Map<string, ReadLease>();
  let lease: ReadLease | undefined;
  for (const [index, text] of texts.entries()) {
    const cut = text.indexOf('.') + 1 + SIGNATURE_CHARACTERS;
    const signed = text.slice(0, cut);
    // Receipts come in runs of one lease, and comparing costs less than hashing.
    if (signed !== lease?.signed) lease = leases.get(signed);
    if (!lease) {
      const leaseRef = readLeaseRef(group, signed);
      if (!leaseRef) return { invalidAt: index };
      lease = { signed, leaseRef, seed: crc32(signed), receipts: [] };
      leases.set(signed, lease);
    }
    const distance = Number.parseInt(text.slice(cut + 1), 36);
    const offset = lease.leaseRef.start + distance;
    // An ack stores its offsets as given, and a cursor is unreadable if a run of them ends past the safe integers.
    const isOffset = distance >= 0 && offset < Number.MAX_SAFE_INTEGER;
    if (!isOffset || text.slice(cut) !== suffix(lease.seed, distance)) return { invalidAt: index };
    lease.receipts.push({ text, offset });
  }
  return [...leases.values()].map(({ leaseRef, receipts }) => ({
    ...leaseRef,
    receipts,
    offsets: OffsetSet.of(receipts.map(({ offset }) => offset)),
  }));
}

export function leaseOf(cursor: Cursor | undefined, { epoch, id, start }: LeaseRef): Lease | undefined {
  return cursor?.epoch === epoch ? cursor.leases.find((lease) => lease.id === id && lease.start === start) : undefined;
}
