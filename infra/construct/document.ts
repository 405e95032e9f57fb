import { type IFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { loadDocument } from '../../client/sync/document-file.ts';
import type { DocumentGroup, SyncDocumentInput } from '../../shared/contract/sync.ts';
import { HeadraceGroup, type HeadraceGroupProps, HeadraceTopic } from './declarations.ts';
import type { HeadraceBase } from './headrace-base.ts';
import { refuse } from './validate-props.ts';

export interface HeadraceDocumentProps {
  readonly headrace: HeadraceBase;
  /** A sync document, or the name of a JSON or YAML file that has one. */
  readonly document: string | SyncDocumentInput;
  /** Push targets by group, in place of those in the document. */
  readonly functions?: Readonly<Record<string, IFunction>>;
}

/**
 * Declares the topics, crons, groups and subscriptions of a sync document. Pauses are left out, as in any declaration.
 *
 * @example
 * const shop = new HeadraceDocument(this, 'Shop', { headrace, document: 'queue.yaml', functions: { mail: mailer } });
 * shop.topic('orders').grantPublish(checkout);
 */
export class HeadraceDocument extends Construct {
  readonly #topics = new Map<string, HeadraceTopic>();
  readonly #groups = new Map<string, HeadraceGroup>();

  constructor(scope: Construct, id: string, { headrace, document, functions = {} }: HeadraceDocumentProps) {
    super(scope, id);
    const { topics, groups } = loadDocument(document);
    const targets = new Map(Object.entries(functions));
    for (const { crons = [], ...settings } of topics) {
      const topic = new HeadraceTopic(this, `Topic-${settings.name}`, { headrace, ...settings });
      this.#topics.set(settings.name, topic);
      for (const { name, paused: _paused, ...props } of crons) topic.addCron(name, props);
    }
    for (const entry of groups) {
      const { subscriptions = [], paused: _paused, push: _push, ...settings } = entry;
      const push = this.#pushOf(entry, targets.get(entry.name));
      const group = new HeadraceGroup(this, `Group-${entry.name}`, { headrace, ...settings, ...(push && { push }) });
      this.#groups.set(entry.name, group);
      for (const { topic, paused: _paused, pausedPartitions: _partitions, ...props } of subscriptions)
        group.subscribe(this.#topics.get(topic) ?? topic, props);
    }
    // A topic can allow only a group that exists. The group's subscriptions in turn wait for the topic.
    for (const { name, allowedGroups = [] } of topics) {
      const allowed = allowedGroups.flatMap((group) => this.#groups.get(group)?.node.defaultChild ?? []);
      // Not the whole construct: a group's function may refer to the queue of a source that is added to it.
      this.topic(name).node.defaultChild?.node.addDependency(...allowed);
    }
    for (const name of targets.keys()) this.group(name);
  }

  /** One of the document's topics, for grants and sources. */
  topic(name: string): HeadraceTopic {
    return this.#find(this.#topics, 'topic', name);
  }

  /** One of the document's groups, for grants and metrics. */
  group(name: string): HeadraceGroup {
    return this.#find(this.#groups, 'group', name);
  }

  #find<T>(all: ReadonlyMap<string, T>, kind: string, name: string): T {
    if (!all.has(name)) refuse(this, [`the document has no ${kind} "${name}"`]);
    return all.get(name) as T;
  }

  #pushOf({ name, push }: DocumentGroup, target: IFunction | undefined): HeadraceGroupProps['push'] {
    const { url, functionArn, ...delivery } = push ?? {};
    if (target) return { ...delivery, function: target };
    if (url) return { ...delivery, url };
    if (functionArn)
      return { ...delivery, function: LambdaFunction.fromFunctionArn(this, `Function-${name}`, functionArn) };
    if (push) refuse(this, [`group "${name}" has no target: give its push.url, or its function in "functions"`]);
    return undefined;
  }
}
