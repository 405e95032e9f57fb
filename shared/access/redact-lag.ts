import type { Context } from '../context/context.ts';
import type { GroupLag, PartitionLag } from '../contract/positions.ts';
import { owns, type Principal } from '../model/principal.ts';
import type { GroupRecord } from '../model/records.ts';
import { hasScope } from './scopes.ts';

/**
 * A key is part of a message, so a lag report shows one only to a caller who may consume or operate the group. Of an IAM
 * caller, all that is known is that it may view the group.
 */
export async function redactLag(
  context: Context,
  caller: Principal,
  group: GroupRecord,
  lag: GroupLag,
): Promise<GroupLag> {
  if (caller.admin || owns(caller, group.settings.owners)) return lag;
  for (const scope of ['consume', 'operate']) if (await hasScope(context, caller, `${scope}:${group.name}`)) return lag;
  const redact = ({ lookaheadFull, atKeyLimit, ...row }: PartitionLag): PartitionLag => ({
    ...row,
    lookaheadFull: lookaheadFull && { ...lookaheadFull, key: undefined },
    atKeyLimit: atKeyLimit && { ...atKeyLimit, key: undefined },
  });
  return { ...lag, partitions: lag.partitions.map(redact), failPartitions: lag.failPartitions.map(redact) };
}
