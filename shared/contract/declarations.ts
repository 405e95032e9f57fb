import * as z from 'zod';
import { newCron } from './crons.ts';
import { name, userTopicName } from './fields.ts';
import { createGroupBody } from './groups.ts';
import { keyRoutes } from './keys.ts';
import { sourceSettings } from './sources.ts';
import { subscribeBody } from './subscriptions.ts';
import { createTopicBody } from './topics.ts';

/** What a CDK app may declare. Pausing is left to operators: a deployment neither pauses nor resumes. */
export const declarationSchemas = {
  topic: createTopicBody,
  group: createGroupBody.omit({ paused: true }),
  subscription: subscribeBody.omit({ paused: true, pausedPartitions: true }).extend({ group: name }),
  cron: newCron.omit({ paused: true }).extend({ topic: userTopicName }),
  source: sourceSettings,
  key: keyRoutes.createKey.body.pick({ name: true, scopes: true }).extend({ secretArn: z.string() }),
  rootKey: z.strictObject({ secretArn: z.string() }),
  doorToken: z.strictObject({}),
};

export type DeclarationKind = keyof typeof declarationSchemas;
export type Declared<Kind extends DeclarationKind> = z.output<(typeof declarationSchemas)[Kind]>;

/** What the app declares on the other side of a topic or a subscription. */
export interface RelatedDeclarations {
  /** For a topic. A delay of null is not declared. */
  readonly subscriptions?: readonly { readonly group: string; readonly delaySeconds: number | null }[];
  /** For a subscription. */
  readonly topic?: { readonly retentionSeconds?: number | undefined; readonly partitions?: number | undefined };
}

/** A custom resource's properties. CloudFormation would turn numbers and booleans into strings, hence the JSON. */
export interface DeclarationProperties {
  readonly Kind: DeclarationKind;
  readonly Json: string;
  /** `RelatedDeclarations` as JSON. */
  readonly Related?: string;
}
