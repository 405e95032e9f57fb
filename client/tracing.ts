import type {
  Attributes,
  Context,
  ContextManager,
  Span,
  SpanContext,
  SpanKind,
  SpanStatusCode,
  TextMapGetter,
  TextMapPropagator,
  TextMapSetter,
  TracerProvider,
} from '@opentelemetry/api';
import { HeadraceError } from '../shared/contract/errors.ts';
import type { PublishResult } from '../shared/contract/messages.ts';
import { VERSION } from '../shared/contract/version.ts';
import type { ReceivedMessage } from './message.ts';
import { describe } from './thrown.ts';

// Spans by OpenTelemetry's messaging conventions. All 1.x copies of `@opentelemetry/api` in a process meet at these
// symbols. Reading them, where an import would need the package, also works in a bundle and beside a Lambda layer.
//
// A producer writes its span's context into the message's headers, unless the message already has one or would exceed a
// limit. A handler runs in its span's context, with the message's baggage. The body of a `messages` loop does not.
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const SPAN = Symbol.for('OpenTelemetry Context Key SPAN');

const CLIENT: SpanKind.CLIENT = 2;
const PRODUCER: SpanKind.PRODUCER = 3;
const CONSUMER: SpanKind.CONSUMER = 4;
const ERROR: SpanStatusCode.ERROR = 2;

type MessageHeaders = Readonly<Record<string, string>>;

interface Registered {
  readonly trace: TracerProvider;
  readonly context?: ContextManager;
  readonly propagation?: TextMapPropagator;
}

/** A span that has started. */
export interface MessagingSpan {
  /** Calls `work` with this span as the active one. */
  run<T>(work: () => T): T;
  fail(error: unknown): void;
  end(): void;
}

const getter: TextMapGetter<MessageHeaders> = { get: (headers, name) => headers[name], keys: Object.keys };
const setter: TextMapSetter<Record<string, string>> = { set: Reflect.set };

function registered(): Registered | undefined {
  const api = (globalThis as { [REGISTRY]?: Registered })[REGISTRY];
  return api?.trace && api;
}

function contextOf(values: ReadonlyMap<symbol, unknown>): Context {
  const setValue = (key: symbol, value?: unknown): Context => contextOf(new Map(values).set(key, value));
  return { getValue: (key) => values.get(key), setValue, deleteValue: setValue };
}
/** Stands for the API's root context, which is not registered. */
const EMPTY = contextOf(new Map());

function spanContextIn(context: Context): SpanContext | undefined {
  return (context.getValue(SPAN) as Span | undefined)?.spanContext();
}

/** The context that a message was published in. It has nothing of the process's own. */
function creationContext({ propagation }: Registered, headers: MessageHeaders): Context {
  return propagation?.extract(EMPTY, headers, getter) ?? EMPTY;
}

function messageAttributes({ id, partition, offset }: Pick<PublishResult, 'id' | 'partition' | 'offset'>): Attributes {
  return {
    'messaging.message.id': id,
    'messaging.destination.partition.id': partition?.toString(),
    'messaging.headrace.offset': offset,
  };
}

function recordFailure(span: Span, error: unknown): void {
  span.setStatus({ code: ERROR, message: describe(error) });
  try {
    const type = error instanceof HeadraceError ? error.code : (error as Error | undefined)?.name;
    span.setAttribute('error.type', type ?? '_OTHER').recordException(error as Error);
  } catch {
    // A getter of the thrown value threw in its turn.
  }
}

const OPERATION_TYPES = { publish: 'send', enqueue: 'create', process: 'process' };

interface Operation {
  readonly name: keyof typeof OPERATION_TYPES;
  readonly topic: string | undefined;
  readonly kind: SpanKind;
  readonly attributes: Attributes;
  readonly links: { context: SpanContext; attributes?: Attributes }[];
}

function startSpan({ trace }: Registered, { name, topic, kind, links, ...rest }: Operation, parent: Context): Span {
  const attributes = {
    'messaging.system': 'headrace',
    'messaging.operation.name': name,
    'messaging.operation.type': OPERATION_TYPES[name],
    'messaging.destination.name': topic,
    ...rest.attributes,
  };
  const tracer = trace.getTracer('headrace', VERSION);
  return tracer.startSpan(topic ? `${name} ${topic}` : name, { kind, attributes, links }, parent);
}

/** What a producer's spans have in common. */
export interface Publishing {
  readonly name: 'publish' | 'enqueue';
  readonly host: string;
  readonly defaultTopic: string | undefined;
}

/** Runs `publish` under a span, and gives it the headers that carry that span's context. `message` is not yet checked. */
export function tracePublish<Result extends PublishResult | undefined>(
  { name, host, defaultTopic }: Publishing,
  message: unknown,
  publish: (traceHeaders?: MessageHeaders) => Promise<Result>,
): Promise<Result> {
  const api = registered();
  if (!api) return publish();
  const { topic = defaultTopic, headers } = (message ?? {}) as { topic?: string; headers?: MessageHeaders };
  // A message that brings a context of its own keeps it.
  const own = headers && spanContextIn(creationContext(api, headers));
  const kind = own ? CLIENT : PRODUCER;
  const links = own ? [{ context: own }] : [];
  const active = api.context?.active() ?? EMPTY;
  const span = startSpan(api, { name, topic, kind, links, attributes: { 'server.address': host } }, active);
  const traceHeaders = {};
  if (!own) api.propagation?.inject(active.setValue(SPAN, span), traceHeaders, setter);
  return publish(traceHeaders).then(
    (result) => {
      span.setAttributes(result ? messageAttributes(result) : {}).end();
      return result;
    },
    (error) => {
      recordFailure(span, error);
      span.end();
      throw error;
    },
  );
}

/** The consumer that pulled some messages. */
export interface PulledBy {
  readonly group: string;
  readonly host: string;
}

/**
 * Starts the span of one handler call, if the program traces. One message's span continues that message's trace, and a
 * batch's only links to each. A pushed message with no context continues the trace of its request.
 */
export function startProcessSpan(messages: readonly ReceivedMessage[], pulledBy?: PulledBy): MessagingSpan | undefined {
  const api = registered();
  if (!api) return undefined;
  const [first] = messages;
  const only = messages.length === 1 ? first : undefined;
  const created = messages.map((message) => ({ message, context: creationContext(api, message.headers) }));
  const links: Operation['links'] = created.flatMap(({ message, context }) => {
    const spanContext = spanContextIn(context);
    return spanContext ? { context: spanContext, attributes: messageAttributes(message) } : [];
  });
  // What is active in a consumer's loop may be left over from another message's handler.
  const ambient = (!pulledBy && api.context?.active()) || EMPTY;
  const inherited = only && links.length > 0 ? created[0]?.context : undefined;
  const request = inherited && spanContextIn(ambient);
  if (request) links.push({ context: request });
  const attributes = {
    'messaging.consumer.group.name': pulledBy?.group,
    'server.address': pulledBy?.host,
    ...(only ? messageAttributes(only) : { 'messaging.batch.message_count': messages.length }),
  };
  const parent = inherited ?? ambient;
  const span = startSpan(api, { name: 'process', topic: first?.topic, kind: CONSUMER, links, attributes }, parent);
  return {
    run: (work) => (api.context ? api.context.with(parent.setValue(SPAN, span), work) : work()),
    fail: (error) => recordFailure(span, error),
    end: () => span.end(),
  };
}
