/*
 * What Headrace relies on in the services behind sources. docs/internals/aws.md explains the sources in brackets.
 *
 * - Lambda deletes an SQS batch only after a success, and keeps the messages named in `batchItemFailures`. After a
 *   failure it polls more slowly. See ingest/handler.ts. [Lambda's with-sqs, services-sqs-errorhandling†]
 * - A message group reaches the function in order, one batch at a time. See sources/ingest.ts. [Lambda's with-sqs]
 * - A batch of over 10 needs a window, which a FIFO queue cannot have. Five batches are gathered at once, and a quiet
 *   queue may wait 20 s. See sources/queue-source.ts. [Lambda's with-sqs; API]
 * - A queue's visibility time-out should be six times the function's, plus the window. See sources/queue-source.ts.
 *   [Lambda's with-sqs]
 * - An SQS message is at most 1 MiB and is kept up to 14 days. Only a queue in a redrive policy can start a move. See
 *   ingest/dead-letter-queue.ts. [API]
 * - An item's changes are in its stream once each, in order, for 24 hours, and each has a unique `eventID`. See
 *   sources/formats.ts. [DynamoDB's Streams, API_streams_Record]
 * - A stream's failed batch is retried until its maximum age. After a partial failure, from the lowest sequence number.
 *   See sources/stream-source.ts. [Lambda's with-ddb]
 * - A discarded batch goes to an S3 destination whole. A queue would get only its position. See
 *   sources/stream-source.ts. [Lambda's services-dynamodb-errors†]
 * - Each EventBridge event has an `id`. A target's dead-letter queue is a standard queue. See sources/formats.ts,
 *   sources/topic-sources.ts. [eb-events, eb-rule-dlq]
 * - SNS wraps a message in JSON, and repeats its id on a retry. A FIFO topic passes on the group, and needs a FIFO
 *   dead-letter queue. See sources/formats.ts, sources/topic-sources.ts. [sns-sqs-as-subscriber,
 *   sns-message-and-json-formats, fifo-message-grouping, sns-dead-letter-queues]
 * - S3 form-encodes an object's key, sends events in no order, and gives puts and deletes a `sequencer`. See
 *   sources/formats.ts. [notification-content-structure†]
 */

import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { type IAlarm, type Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { EventSourceMapping, type EventSourceMappingOptions } from 'aws-cdk-lib/aws-lambda';
import { type IQueue, Queue, QueueEncryption, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { SourceSettings } from '../../../shared/contract/sources.ts';
import { sqsLimits } from '../../../shared/sqs/limits.ts';
import type { HeadraceBase } from '../headrace-base.ts';
import { acknowledgeNagRules } from '../nag-exceptions.ts';
import { allow } from '../provisioner.ts';
import type { Ingestion } from './ingestion.ts';
import type { SourceOptions } from './options.ts';

const DELAY_ALARM = Duration.minutes(15);

/** The topic that a source feeds. */
export interface SourceTarget {
  readonly headrace: HeadraceBase;
  readonly name: string;
  /** Its declaration. */
  readonly resource: Construct;
}

interface Connection extends Pick<SourceSettings, 'arn' | 'format'> {
  readonly options: SourceOptions;
  /** What the function needs in order to read the source. */
  readonly reading: readonly PolicyStatement[];
  readonly mapping: EventSourceMappingOptions;
  /** How long the oldest unpublished record has waited, and the unit of that. */
  readonly delay: { readonly metric: Metric; readonly unitMs: number };
}

/** A queue or a stream that feeds a topic. All that it adds is in its own scope, so it may be in any stack. */
export abstract class HeadraceSource extends Construct {
  /** Holds each record that the topic could not take, with the reason in the attribute `headrace.error`. */
  readonly deadLetterQueue: IQueue;
  /** For dead letters, and for records that have waited 15 minutes. They go to the deployment's alarm topic. */
  readonly alarms: IAlarm[] = [];
  protected readonly ingestion: Ingestion;
  protected readonly removalPolicy: RemovalPolicy;
  readonly #target: SourceTarget;
  readonly #key: IKey | undefined;

  /** `key` is the KMS key of the queue or the table, which then protects its dead letters too. */
  protected constructor(scope: Construct, id: string, target: SourceTarget, fifo: boolean, key: IKey | undefined) {
    super(scope, id);
    const { _ingestion: ingestion } = target.headrace;
    if (!ingestion) {
      throw new Error(`${this.node.path}: a source needs ingestFunctionArn and ingestRoleArn among the attributes`);
    }
    this.ingestion = ingestion;
    this.removalPolicy = ingestion.retainsData ? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE : RemovalPolicy.DESTROY;
    this.#target = target;
    this.#key = key;
    this.deadLetterQueue = this.addQueue('DeadLetters', fifo);
    acknowledgeNagRules(this.deadLetterQueue, { SQS3: 'This is the dead-letter queue.' });
  }

  protected addQueue(id: string, fifo: boolean, props?: QueueProps): Queue {
    return new Queue(this, id, {
      // CloudFormation refuses `FifoQueue: false`.
      fifo: fifo || undefined,
      retentionPeriod: Duration.seconds(sqsLimits.retentionSeconds),
      encryption: this.#key ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
      encryptionMasterKey: this.#key,
      enforceSSL: true,
      removalPolicy: this.removalPolicy,
      ...props,
    });
  }

  /** Starts the flow of records. Lambda checks the role when the mapping is made, so that comes last. */
  protected connect({ arn, format, options, reading, mapping, delay }: Connection): void {
    const { headrace, name: topic } = this.#target;
    const { queueArn, queueUrl: deadLetterQueueUrl } = this.deadLetterQueue;
    const { key, tag, headers, body, deduplicate } = options;
    const settings = {
      arn,
      name: this.node.path,
      topic,
      format,
      deadLetterQueueUrl,
      key,
      tag,
      headers,
      body,
      deduplicate,
    };
    const declaration = headrace._provisioner.declare(this, 'Settings', 'source', settings);

    const statements = [...reading, statement(['sqs:SendMessage'], queueArn)];
    if (this.#key) statements.push(statement(['kms:Decrypt', 'kms:GenerateDataKey'], this.#key.keyArn));
    const policy = allow(this, 'Access', this.ingestion.function.role, statements);
    const target = this.ingestion.function;
    new EventSourceMapping(this, 'Mapping', {
      ...mapping,
      target,
      eventSourceArn: arn,
      reportBatchItemFailures: true,
    }).node.addDependency(declaration, policy);

    const deadLetters = this.deadLetterQueue.metricApproximateNumberOfMessagesVisible();
    this.#alarm(
      'HasDeadLetters',
      deadLetters,
      1,
      `Topic "${topic}" could not take a record. See the dead-letter queue.`,
    );
    const threshold = DELAY_ALARM.toMilliseconds() / delay.unitMs;
    this.#alarm('Delayed', delay.metric, threshold, `Records for topic "${topic}" have waited 15 minutes.`);
  }

  #alarm(id: string, metric: Metric, threshold: number, alarmDescription: string): void {
    const { alarmTopic } = this.ingestion;
    if (!alarmTopic) return;
    const treatMissingData = TreatMissingData.NOT_BREACHING;
    const alarm = metric.createAlarm(this, id, { alarmDescription, threshold, evaluationPeriods: 1, treatMissingData });
    alarm.addAlarmAction(new SnsAction(alarmTopic));
    this.alarms.push(alarm);
  }
}

export function statement(actions: string[], ...resources: string[]): PolicyStatement {
  return new PolicyStatement({ actions, resources });
}
