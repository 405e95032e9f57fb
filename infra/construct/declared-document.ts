import { Token } from 'aws-cdk-lib';
import type { SyncDocumentInput } from '../../shared/contract/sync.ts';

type Topic = NonNullable<SyncDocumentInput['topics']>[number];
type Cron = NonNullable<Topic['crons']>[number];
type Group = NonNullable<SyncDocumentInput['groups']>[number];
type Subscription = NonNullable<Group['subscriptions']>[number];

/** What an app declares for one deployment, as a sync document. */
export class DeclaredDocument {
  readonly #topics = new Map<string, Topic>();
  readonly #groups = new Map<string, Group & { readonly subscriptions: Subscription[] }>();

  addTopic(topic: Topic): void {
    this.#topics.set(topic.name, topic);
  }

  /** One with a value that is known only at deployment is left out. */
  addCron(topicName: string, cron: Cron): void {
    const topic = this.#topics.get(topicName);
    if (topic && !Token.isUnresolved(JSON.stringify(cron)))
      this.addTopic({ ...topic, crons: [...(topic.crons ?? []), cron] });
  }

  addGroup(group: Group): void {
    this.#groups.set(group.name, { ...group, subscriptions: [] });
  }

  addSubscription(group: string, subscription: Subscription): void {
    this.#groups.get(group)?.subscriptions.push(subscription);
  }

  /** Topics and groups that are only referred to are listed by name, so that the document applies to an empty queue. */
  toDocument(): SyncDocumentInput {
    const groups = [...this.#groups.values()];
    const subscribed = groups.flatMap(({ subscriptions }) => subscriptions.map(({ topic }) => topic));
    const allowed = [...this.#topics.values()].flatMap(({ allowedGroups = [] }) => allowedGroups);
    if ([...this.#topics.keys(), ...this.#groups.keys(), ...subscribed, ...allowed].some(Token.isUnresolved))
      throw new Error('A document cannot list a topic or a group whose name is known only at deployment.');
    // A declared subscription always grants its group, but a document's `allowedGroups` replaces the grants.
    const topics = [...this.#topics.values()].map((topic) => {
      const subscribers = groups.filter(({ subscriptions }) => subscriptions.some((each) => each.topic === topic.name));
      const allowedGroups = topic.allowedGroups && [...topic.allowedGroups, ...subscribers.map(({ name }) => name)];
      return { ...topic, allowedGroups: allowedGroups && [...new Set(allowedGroups)] };
    });
    return withoutTokens({
      version: 1,
      topics: [...topics, ...undeclared(subscribed, this.#topics)],
      groups: [...groups, ...undeclared(allowed, this.#groups)],
    });
  }
}

function undeclared(names: readonly string[], declared: ReadonlyMap<string, unknown>): { name: string }[] {
  return [...new Set(names)].filter((name) => !declared.has(name)).map((name) => ({ name }));
}

/** Leaves out the values that are known only at deployment, such as a function's ARN. */
function withoutTokens(document: SyncDocumentInput): SyncDocumentInput {
  const isKnown = (value: unknown): boolean => !Token.isUnresolved(value);
  return JSON.parse(
    JSON.stringify(document, (_field, value) => {
      if (!isKnown(value)) return undefined;
      return Array.isArray(value) ? value.filter(isKnown) : value;
    }),
  );
}
