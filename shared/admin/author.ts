import { HeadraceError } from '../contract/errors.ts';
import type { CronRecord } from '../model/cron.ts';
import { owns, type Principal } from '../model/principal.ts';
import type { GroupRecord, SubscriptionRecord, TopicRecord } from '../model/records.ts';

export type CatalogRecord = TopicRecord | GroupRecord | SubscriptionRecord | CronRecord;

/**
 * The caller of a catalog change. The CDK app is an admin with `declares` set, and only it may change what it declared.
 */
export type Author = Principal & {
  readonly declares?: true;
  /** The sync plan that the change belongs to. What the change creates is stored with it. */
  readonly planId?: string;
  /** Called with each record that the change edits, deletes or links to. It throws to refuse the change. */
  readonly precondition?: (record: CatalogRecord) => void;
};

export function requireUndeclared(author: Author, entity: { readonly declared?: boolean }, what: string): void {
  if (entity.declared && !author.declares) {
    throw new HeadraceError('declared_in_code', `${what} is declared in the CDK app. Change it there.`);
  }
}

/** The owners of a new topic or group. Its creator is one, unless the creator is an admin who names other owners. */
export function firstOwners(author: Author, named: readonly string[] | undefined): string[] {
  const [self] = author.identities;
  if (self === undefined || (author.admin && named) || owns(author, named ?? [])) return [...(named ?? [])];
  return [self, ...(named ?? [])];
}

/** Drops undefined fields, because spreading an explicit undefined would erase a setting. */
export function withoutUndefined<T extends object>(changes: T): { [K in keyof T]?: Exclude<T[K], undefined> } {
  return Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)) as never;
}
