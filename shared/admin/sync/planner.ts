import { redactUrls } from '../../audit/redact-urls.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError } from '../../contract/errors.ts';
import type { Contacts } from '../../contract/ownership.ts';
import {
  type ApplyRequest,
  type EnvironmentPart,
  environmentFields,
  environmentParts,
  type SyncChange,
} from '../../contract/sync.ts';
import { deepEqual, type JsonObject } from '../../lib/deep-equal.ts';
import type { Author, CatalogRecord } from '../author.ts';
import type { Inventory } from './inventory.ts';

const NAMES_IN_NOTE = 5;

/** One change, and how to make it. */
export interface Step extends SyncChange {
  /** The record that it updates or deletes. */
  readonly target?: CatalogRecord;
  /** The topics and groups that it links to, by name. */
  readonly references?: { readonly topics?: readonly string[]; readonly groups?: readonly string[] | undefined };
  /** The values that it finds and those that it sets. Unlike `fields`, these have their URLs in full. */
  readonly before?: JsonObject;
  readonly after?: JsonObject;
  readonly run: (author: Author) => Promise<unknown>;
}

/** What the plans for topics, groups and subscriptions share. Planning reads and writes no storage. */
export class Planner {
  readonly context: Context;
  readonly author: Author;
  readonly inventory: Inventory;
  readonly request: ApplyRequest;
  /** What the plan leaves unchanged, by reason. */
  readonly #left = new Map<string, Set<string>>();

  constructor(context: Context, author: Author, inventory: Inventory, request: ApplyRequest) {
    this.context = context;
    this.author = author;
    this.inventory = inventory;
    this.request = request;
  }

  /** The fields of `wanted` that differ from `current` and that this request may set. */
  changes<T extends object>(what: string, wanted: T, current: JsonObject, isNew: boolean): Partial<T> {
    const differing = Object.entries(wanted).flatMap(([field, given]) => {
      // An export has no webhook URLs, so a document that names none does not ask for their removal.
      const webhookUrl =
        field === 'contacts' ? (given?.webhookUrl ?? (current.contacts as Contacts).webhookUrl) : undefined;
      const value = webhookUrl ? { ...given, webhookUrl } : given;
      if (value === undefined || deepEqual(value, current[field])) return [];
      const part = partOf(field);
      const { include, includeOnCreate } = this.request;
      if (!part || include.includes(part) || (isNew && includeOnCreate)) return [[field, value]];
      this.leave(what, `Left alone, unless you include "${part}"`);
      return [];
    });
    return Object.fromEntries(differing);
  }

  /** The step that makes `changes` to an entity, if there are any and it may be changed. */
  update(
    entity: Pick<Step, 'kind' | 'name' | 'references'> & { target: CatalogRecord },
    changes: JsonObject,
    current: JsonObject,
    run: Step['run'],
  ): Step[] {
    const { declared } = entity.target;
    const fields = fieldsOf(changes, current);
    if (fields.length > 0 && declared)
      this.leave(`${entity.kind} ${entity.name}`, 'Left alone, as declared in the CDK app');
    return fields.length > 0 && !declared
      ? [{ action: 'update', ...entity, fields, before: current, after: changes, run }]
      : [];
  }

  leave(what: string, reason: string): void {
    this.#left.set(reason, (this.#left.get(reason) ?? new Set<string>()).add(what));
  }

  notes(): string[] {
    return [...this.#left].map(([reason, all]) => {
      const more = all.size > NAMES_IN_NOTE ? ` and ${all.size - NAMES_IN_NOTE} more` : '';
      return `${reason}: ${[...all].slice(0, NAMES_IN_NOTE).join(', ')}${more}.`;
    });
  }
}

/** A diff ends up in build logs, so it shows no URL in full. */
export function fieldsOf(changes: JsonObject, current: JsonObject = {}): Step['fields'] {
  return Object.entries(changes).map(([field, after]) => ({
    field,
    before: redactUrls(current[field], field),
    after: redactUrls(after, field),
  }));
}

/** Runs the checks of one entry, and prefixes any error with the entry's path in the document. */
export function checking<T>(path: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof HeadraceError)) throw error;
    const place = `document.${path}`;
    if (!error.field) throw new HeadraceError(error.code, `${place}: ${error.message}`, { field: place });
    throw new HeadraceError(error.code, `${place}.${error.message}`, { field: `${place}.${error.field}` });
  }
}

function partOf(field: string): EnvironmentPart | undefined {
  return environmentParts.find((part) => environmentFields[part].some((each) => each === field));
}
