import * as z from 'zod';
import { HeadraceError, invalidField } from '../../shared/contract/errors.ts';
import { validate } from '../../shared/contract/validate.ts';
import { fromBase64 } from '../bytes.ts';
import { listener, unavailable } from '../failure.ts';
import { checkHandler } from '../options.ts';
import type { MessageOf, Topic } from '../typed/topic.ts';
import { type NodeBody, readNodeBody, readWebBody } from './body.ts';
import { handleBatch, type PushHandlerOptions, pushHandlerOptions } from './handle-batch.ts';
import { type PushedMessage, verify, type WebhookOptions, type WebhookRequest, webhookOptions } from './verify.ts';

export interface WebhookReceiverOptions<Topics extends Topic = string>
  extends WebhookOptions,
    PushHandlerOptions<Topics> {
  /** Treats every message as ordered: after a failure, the later messages of that key are failed unhandled. */
  readonly ordered?: boolean;
}

/** As much of Node's `IncomingMessage` and `ServerResponse` as is used, so that this file needs no Node. */
type NodeRequest = NodeBody & { readonly headers: WebhookRequest['headers'] };
interface NodeResponse {
  readonly headersSent?: boolean;
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
}

interface WebhookResponse {
  readonly statusCode: number;
  readonly headers: Record<string, string>;
  /** JSON. Send it as it is: it names the messages that failed, and a 200 without it acks them. */
  readonly body: string;
}

export interface WebhookReceiver {
  /** For servers that speak `Request` and `Response`, such as Hono and Next.js. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** For `node:http` and Express, with or without a body parser ahead of it. */
  readonly listener: (request: NodeRequest, response: NodeResponse) => Promise<void>;
  /**
   * For a request whose body has been read, as in Fastify and Koa. It is also a Lambda handler for a function URL, API
   * Gateway or a load balancer. `body` is text, bytes or parsed JSON.
   *
   * @example
   * const { statusCode, headers, body } = await receiver.handle({ headers: request.headers, body: request.body });
   */
  readonly handle: (request: {
    readonly headers?: WebhookRequest['headers'];
    readonly body?: unknown;
    readonly isBase64Encoded?: boolean;
  }) => Promise<WebhookResponse>;
}

const receiverOptions = webhookOptions.extend({
  ...pushHandlerOptions.shape,
  ordered: z.boolean().default(false),
});
/** `no-transform` keeps compression middleware and proxies from changing the list of failures. */
const RESPONSE_HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store, no-transform' };

/**
 * Handles a push group's requests: verifies each, handles its messages in order, and lists those whose handler threw,
 * so that only they are retried.
 *
 * @example
 * createServer(webhookReceiver((message) => ship(message.json()), { secret }).listener).listen(8080);
 */
export function webhookReceiver<Topics extends Topic = string>(
  handler: (message: MessageOf<PushedMessage, NoInfer<Topics>>) => unknown,
  given: WebhookReceiverOptions<Topics>,
): WebhookReceiver {
  checkHandler(handler);
  const options = validate(receiverOptions, given, 'options');
  const report = listener(options.onError, (error) => error.message);

  async function answer(headers: WebhookRequest['headers'], read: () => unknown): Promise<WebhookResponse> {
    try {
      const messages = await verify({ headers, body: await read() }, options);
      const entries = await handleBatch(messages, handler as (message: PushedMessage) => unknown, given);
      // Release 0.1.0, which sends no `maxAttempts`, reads only a list of ids.
      const failed = messages[0]?.maxAttempts ? entries : entries.map(({ id }) => id);
      const consumer = failed.length > 0 ? options.consumer : undefined;
      return { statusCode: 200, headers: { ...RESPONSE_HEADERS }, body: JSON.stringify({ failed, consumer }) };
    } catch (thrown) {
      const error = unavailable('The push request could not be read', thrown);
      report(error);
      return { statusCode: error.status, headers: { ...RESPONSE_HEADERS }, body: JSON.stringify(error.toProblem()) };
    }
  }

  return {
    fetch: async (request) => {
      const { statusCode, headers, body } = await answer(request.headers, () => readWebBody(request));
      return new Response(body, { status: statusCode, headers });
    },
    listener: async (request, response) => {
      const { statusCode, headers, body } = await answer(request.headers, () => readNodeBody(request));
      if (response.headersSent) {
        const detail =
          'Something else answered the push request first, such as a time-out. Let the receiver answer it.';
        return report(new HeadraceError('conflict', detail));
      }
      response.writeHead(statusCode, headers);
      response.end(body);
    },
    handle: async ({ headers, body, isBase64Encoded }) => {
      // Lambda takes a function that returns as having succeeded, so an event that is no HTTP request must throw.
      if (!headers)
        throw invalidField('headers', "give an HTTP request's headers and body, or a Lambda event that has them");
      return answer(headers, () => (isBase64Encoded && typeof body === 'string' ? fromBase64(body) : body));
    },
  };
}
