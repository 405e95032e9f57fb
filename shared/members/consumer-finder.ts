import { bestEffort, type Context } from '../context/context.ts';
import type { FailedConsumer } from '../contract/error-details.ts';
import type { GroupRecord } from '../model/records.ts';
import { assignments, membersOf, rebalancesOf } from '../storage/members.ts';
import { memberDigest } from './membership.ts';

const CACHE_MS = 10_000;
const SEARCHED_REBALANCES = 100;

/** Finds the consumers behind leases' digests, for dead letters that are written together. Unused, it reads nothing. */
export function consumerFinder(
  context: Context,
  group: GroupRecord,
): (digest: string) => Promise<FailedConsumer | undefined> {
  const found = new Map<string, Promise<FailedConsumer | undefined>>();
  return (digest) => {
    const finding = found.get(digest) ?? identifyConsumer(context, group, digest);
    found.set(digest, finding);
    return finding;
  };
}

/** Of a member that crashed and has been forgotten, only the name is left, in the record of its join. */
async function identifyConsumer(
  context: Context,
  group: GroupRecord,
  digest: string,
): Promise<FailedConsumer | undefined> {
  const matches = (name: string | undefined): boolean => name !== undefined && memberDigest(name) === digest;
  const load = async (): Promise<FailedConsumer[]> => {
    const members = membersOf(group.id);
    const listed = (await assignments.cached(context, group.id))?.active.find(matches);
    const member = listed
      ? await members.get(context, listed)
      : (await members.all(context)).find(({ name }) => matches(name));
    if (member) {
      const { name, application, version, client } = member;
      return [{ name, application, version, client }];
    }
    const history = await rebalancesOf(group.id).page(context, { limit: SEARCHED_REBALANCES, descending: true });
    const name = listed ?? history.documents.map((rebalance) => rebalance.member).find(matches);
    return name ? [{ name }] : [];
  };
  if (digest === '') return undefined;
  const found = await bestEffort(context, 'identifying a consumer', () =>
    context.caches.failedConsumers.getOrLoad(`${group.id} ${digest}`, CACHE_MS, load),
  );
  return found?.[0];
}
