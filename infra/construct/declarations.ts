import { type CfnResource, type CustomResource, Duration, Stack } from 'aws-cdk-lib';
import { Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IRuleTarget } from 'aws-cdk-lib/aws-events';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucketNotificationDestination } from 'aws-cdk-lib/aws-s3';
import type { ITopicSubscription } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type * as z from 'zod';
import { groupMetricNames, METRIC_NAMESPACE } from '../../functions/metric-names.ts';
import type { declarationSchemas } from '../../shared/contract/declarations.ts';
import type { pushTarget } from '../../shared/contract/groups.ts';
import { type CronProps, checkSchedule } from './cron.ts';
import type { GrantOptions } from './grants.ts';
import type { Headrace } from './headrace.ts';
import type { HeadraceBase } from './headrace-base.ts';
import { DeclaredCatalog } from './related.ts';
import type {
  IngestQueueOptions,
  QueueSourceOptions,
  SnsSourceOptions,
  SourceOptions,
  StreamSourceOptions,
} from './sources/options.ts';
import type { HeadraceSource } from './sources/source.ts';
import { TopicSources } from './sources/topic-sources.ts';
import { refuse } from './validate-props.ts';

type Input<Kind extends keyof typeof declarationSchemas> = Readonly<z.input<(typeof declarationSchemas)[Kind]>>;

/** The props, or the same with the result of `Headrace.fromAttributes` as their `headrace`. */
type OrAttached<Props> = Props | (Omit<Props, 'headrace'> & { readonly headrace: HeadraceBase });

/** As in `POST /v1/topics`, but `partitions` is a minimum. */
export interface HeadraceTopicProps extends Input<'topic'> {
  readonly headrace: Headrace;
}

/** As in `POST /v1/groups`. A group with `push` is in push mode. */
export interface HeadraceGroupProps extends Omit<Input<'group'>, 'push'> {
  readonly headrace: Headrace;
  /** Give `function` or `url`. */
  readonly push?: Omit<z.input<typeof pushTarget>, 'functionArn'> & { readonly function?: IFunction };
}

/** As in `POST /v1/groups/{group}/subscriptions`. */
export type SubscriptionProps = Omit<Input<'subscription'>, 'group' | 'topic'>;

/** A topic that only the CDK app may change. Removing it from the app keeps the topic and its messages. */
export class HeadraceTopic extends Construct {
  readonly name: string;
  readonly #headrace: HeadraceBase;
  readonly #resource: CustomResource;
  /** For this package's own constructs. */
  readonly _sources: TopicSources;

  constructor(scope: Construct, id: string, { headrace, ...topic }: OrAttached<HeadraceTopicProps>) {
    super(scope, id);
    this.name = topic.name;
    this.#headrace = headrace;
    declareOnce(this, headrace, `topic "${topic.name}"`);
    const resource = headrace._provisioner.declare(this, 'Resource', 'topic', topic);
    this.#resource = resource;
    catalogOf(headrace).addTopic(resource, topic);
    headrace._declared.addTopic(topic);
    this._sources = new TopicSources(this, { headrace, name: topic.name, resource });
  }

  grantPublish(grantee: IGrantable, options?: GrantOptions): void {
    grant(this.#headrace, grantee, `publish:${this.name}`, options);
  }

  /** To read partitions from any offset, without a group. */
  grantRead(grantee: IGrantable, options?: GrantOptions): void {
    grant(this.#headrace, grantee, `read:${this.name}`, options);
  }

  /**
   * Publishes a message on a schedule. Removing it from the app deletes it, unless it existed before it was declared.
   * @example reports.addCron('daily', { cron: '0 9 * * *', timeZone: 'Europe/Berlin', message: { body: 'send' } });
   */
  addCron(name: string, props: CronProps): void {
    const cron = this.#headrace._provisioner.declare(this, `Cron-${name}`, 'cron', {
      ...props,
      name,
      topic: this.name,
    });
    checkSchedule(this, name, props);
    cron.node.addDependency(this.#resource);
    this.#headrace._declared.addCron(this.name, { name, ...props });
  }

  /** @example rule.addTarget(orders.asRuleTarget({ key: '$.detail.orderId' })); */
  asRuleTarget(options: SourceOptions = {}): IRuleTarget {
    return this._sources.ruleTarget(options);
  }

  /** @example snsTopic.addSubscription(orders.asSnsSubscription()); */
  asSnsSubscription(options: SnsSourceOptions = {}): ITopicSubscription {
    return this._sources.snsSubscription(options);
  }

  /** @example bucket.addEventNotification(EventType.OBJECT_CREATED, uploads.asBucketDestination()); */
  asBucketDestination(options: SourceOptions = {}): IBucketNotificationDestination {
    return this._sources.bucketDestination(options);
  }

  /** Moves the messages of an SQS queue, standard or FIFO, into this topic. Nothing else should consume that queue. */
  addQueueSource(queue: IQueue, options: QueueSourceOptions = {}): HeadraceSource {
    return this._sources.addQueue(queue, options);
  }

  /** Publishes each change of a DynamoDB table that has a stream. */
  addStreamSource(table: ITable, options: StreamSourceOptions = {}): HeadraceSource {
    return this._sources.addStream(table, options);
  }

  /**
   * Returns an SQS queue that feeds this topic, for producers with any SQS client. It is the cheap way in for single
   * messages.
   * @example orders.addIngestQueue().grantSendMessages(checkout);
   */
  addIngestQueue(options: IngestQueueOptions = {}): IQueue {
    return this._sources.addIngestQueue(options);
  }

  /** The sources that have been added so far, with their dead-letter queues and alarms. */
  get sources(): readonly HeadraceSource[] {
    return this._sources.all;
  }
}

/** A group that only the CDK app may change. Removing it from the app keeps the group and its positions. */
export class HeadraceGroup extends Construct {
  readonly name: string;
  readonly #headrace: HeadraceBase;
  readonly #resource: CustomResource;
  readonly #declared: Input<'group'>;

  constructor(scope: Construct, id: string, { headrace, push, ...group }: OrAttached<HeadraceGroupProps>) {
    super(scope, id);
    this.name = group.name;
    this.#headrace = headrace;
    declareOnce(this, headrace, `group "${group.name}"`);
    const { function: target, ...delivery } = push ?? {};
    if (push && (group.mode ?? 'push') !== 'push') refuse(this, ['push: only a group in push mode has a target']);
    const pushing = push && { mode: 'push' as const, push: { ...delivery, functionArn: target?.functionArn } };
    this.#declared = { ...group, ...pushing };
    this.#resource = headrace._provisioner.declare(this, 'Resource', 'group', this.#declared);
    headrace._declared.addGroup(this.#declared);
    if (target) this.#resource.node.addDependency(headrace.allowPushTo(target, this));
  }

  /** Subscribes to a declared topic, or by name to one that exists. */
  subscribe(topic: HeadraceTopic | string, props: SubscriptionProps = {}): void {
    const name = typeof topic === 'string' ? topic : topic.name;
    const declared = { ...props, group: this.name, topic: name };
    const subscription = this.#headrace._provisioner.declare(this, `Subscription-${name}`, 'subscription', declared);
    catalogOf(this.#headrace).addSubscription(subscription, declared);
    this.#headrace._declared.addSubscription(this.name, { ...props, topic: name });
    subscription.node.addDependency(this.#resource);
    if (typeof topic !== 'string') topic._sources.orderSubscription(subscription);
  }

  grantConsume(grantee: IGrantable, options?: GrantOptions): void {
    grant(this.#headrace, grantee, `consume:${this.name}`, options);
  }

  /** To seek, pause, and handle dead letters. */
  grantOperate(grantee: IGrantable, options?: GrantOptions): void {
    grant(this.#headrace, grantee, `operate:${this.name}`, options);
  }

  /** Unfinished messages. Asking for any of a group's metrics turns its `cloudWatchMetrics` on. */
  metricLag(options?: MetricOptions): Metric {
    return this.#metric(groupMetricNames.lag, options);
  }

  /** The age of the oldest unfinished message, in seconds. */
  metricOldestMessageAge(options?: MetricOptions): Metric {
    return this.#metric(groupMetricNames.lagSeconds, options);
  }

  /** Messages that consumers hold. */
  metricInFlight(options?: MetricOptions): Metric {
    return this.#metric(groupMetricNames.inFlight, options);
  }

  /** Dead letters that have not been redriven or discarded. */
  metricDeadLetters(options?: MetricOptions): Metric {
    return this.#metric(groupMetricNames.deadLetters, options);
  }

  #metric(metricName: string, options: MetricOptions | undefined): Metric {
    const { name: service = '' } = this.#headrace;
    if (!service) refuse(this, ['a metric needs the name of the deployment: give "name" to Headrace.fromAttributes']);
    if (this.#declared.cloudWatchMetrics === false) refuse(this, ['cloudWatchMetrics: it is false, so there are none']);
    const json = Stack.of(this).toJsonString({ ...this.#declared, cloudWatchMetrics: true });
    (this.#resource.node.defaultChild as CfnResource).addPropertyOverride('Json', json);
    return new Metric({
      namespace: METRIC_NAMESPACE,
      metricName,
      dimensionsMap: { service, group: this.name },
      statistic: 'Maximum',
      period: Duration.minutes(1),
      ...options,
    }).attachTo(this);
  }
}

function grant(headrace: HeadraceBase, grantee: IGrantable, scope: string, options: GrantOptions | undefined): void {
  if (options?.secret === false) headrace.grantIam(grantee, scope);
  else headrace.grant(grantee, scope);
}

const catalogs = new WeakMap<HeadraceBase, DeclaredCatalog>();

function catalogOf(headrace: HeadraceBase): DeclaredCatalog {
  const catalog = catalogs.get(headrace) ?? new DeclaredCatalog();
  catalogs.set(headrace, catalog);
  return catalog;
}

const declaredIn = new WeakMap<HeadraceBase, Map<string, Construct>>();

function declareOnce(scope: Construct, headrace: HeadraceBase, what: string): void {
  const declared = declaredIn.get(headrace) ?? new Map<string, Construct>();
  const earlier = declared.get(what);
  if (earlier) refuse(scope, [`name: ${what} is already declared by ${earlier.node.path}`]);
  declaredIn.set(headrace, declared.set(what, scope));
}
