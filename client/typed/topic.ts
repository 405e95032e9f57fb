import * as z from 'zod';
import { invalidField } from '../../shared/contract/errors.ts';
import { userTopicName } from '../../shared/contract/fields.ts';
import { validate } from '../../shared/contract/validate.ts';

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type SchemaResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** As much of Standard Schema (standardschema.dev) as is used, so that the SDK's types need no package. */
interface StandardSchema<Input, Output> {
  readonly '~standard': {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** A topic's name and the schema of its messages. Producers send an `Input`, and handlers get an `Output`. */
export interface TypedTopic<Name extends string = string, Input = unknown, Output = unknown> {
  readonly name: Name;
  readonly schema: StandardSchema<Input, Output>;
}

/** How an option names a topic. */
export type Topic = string | TypedTopic;

/** `Message` as a handler of these topics gets it. Checking its `topic` narrows its `data`. */
export type MessageOf<Message, Topics extends Topic> = [Topics] extends [string]
  ? Message
  : Topics extends TypedTopic<infer Name, unknown, infer Output>
    ? Message & { readonly topic: Name; readonly data: Output }
    : Message & { readonly topic: Topics };

/**
 * Pairs a topic's name with any Standard Schema, such as one of zod or valibot. It makes no request.
 *
 * @example
 * const orders = defineTopic('orders', z.object({ total: z.number() }));
 * await queue.producer({ topic: orders }).send({ json: { total: 42 } });
 * await queue.consume('billing', (message) => charge(message.data.total), { topics: [orders] });
 */
export function defineTopic<const Name extends string, Input, Output>(
  name: Name,
  schema: StandardSchema<Input, Output>,
): TypedTopic<Name, Input, Output> {
  validate(userTopicName, name, 'name');
  const topic = { name, schema };
  if (!isTyped(topic)) throw invalidField('schema', 'give a Standard Schema, such as one of zod or valibot');
  return topic;
}

export function isTyped(topic: unknown): topic is TypedTopic {
  return typeof (topic as Partial<TypedTopic> | null | undefined)?.schema?.['~standard']?.validate === 'function';
}

/** An option that names a topic. It resolves to the name. */
export const topicOption = z.preprocess((topic) => (isTyped(topic) ? topic.name : topic), userTopicName);

export function typedByName(topics: readonly Topic[] = []): ReadonlyMap<string, TypedTopic> {
  return new Map(topics.filter(isTyped).map((topic) => [topic.name, topic]));
}
