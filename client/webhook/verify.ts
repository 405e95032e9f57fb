import * as z from 'zod';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import { message } from '../../shared/contract/messages.ts';
import { type Bytes, fromUtf8, toUtf8 } from '../../shared/contract/utf8.ts';
import { validate } from '../../shared/contract/validate.ts';
import { fromBase64 } from '../bytes.ts';
import { parseJson } from '../json.ts';
import { ReceivedMessage } from '../message.ts';
import { bytesOf, isRaw, RAW_BODY_FIX } from './body.ts';

export interface WebhookOptions {
  /** The push group's signing secret, which starts with `whsec_`. Give several while it is being rotated. */
  readonly secret: string | readonly string[];
  /**
   * How far a request's time may be from this machine's, which bounds the replay of a captured one.
   * @default 300
   */
  readonly toleranceSeconds?: number;
}

export interface WebhookRequest {
  readonly headers: Pick<Headers, 'get'> | Readonly<Record<string, string | string[] | undefined>>;
  /** The text or bytes as they were received, or what `JSON.parse` made of them. */
  readonly body: string | Uint8Array | { readonly messages: readonly unknown[] };
}

const releaseOptions = z.strictObject({ delaySeconds: z.int().min(1).max(limits.retryDelaySeconds) });
/** The messages that a handler has, each with the delay of its release if there was one. */
export const releaseDelays = new WeakMap<PushedMessage, number | undefined>();

/** A message that a push group delivered. */
export class PushedMessage extends ReceivedMessage {
  /** 1 at the first delivery. */
  readonly attempt: number;
  /** The subscription's. Release 0.1.0 does not send it. */
  declare readonly maxAttempts?: number;
  /** Whether it comes from an ordered subscription. */
  readonly ordered: boolean;

  constructor(wire: z.output<typeof pushed>) {
    super(wire);
    this.attempt = wire.attempt;
    if (wire.maxAttempts) this.maxAttempts = wire.maxAttempts;
    this.ordered = wire.ordered ?? false;
  }

  /**
   * Asks for the message again after `delaySeconds`, without using an attempt. It takes effect when the handler of
   * `lambdaHandler` or `webhookReceiver` returns, and throws anywhere else.
   */
  release(options: { readonly delaySeconds: number }): void {
    const { delaySeconds } = validate(releaseOptions, options, 'options');
    if (!releaseDelays.has(this))
      throw new HeadraceError(
        'conflict',
        'No handler has this message. List it in the reply, with releaseDelaySeconds',
      );
    releaseDelays.set(this, delaySeconds);
  }
}

const SECRET_RULE = 'give the signing secret of the push group, which is "whsec_" and base64';
const secret = z
  .string(SECRET_RULE)
  .trim()
  .regex(/^(whsec_)?[A-Za-z0-9+/]{16,}={0,2}$/, SECRET_RULE)
  .transform((text) => fromBase64(text.replace(/^whsec_/, '')));

export const webhookOptions = z.strictObject({
  secret: z.preprocess((given) => [given].flat(), z.array(secret).min(1)),
  toleranceSeconds: z.number().positive().default(300),
});

// A record schema would drop a header named `__proto__`.
const pushed = message.extend({
  attempt: z.int().default(1),
  maxAttempts: z.int().optional(),
  ordered: z.boolean().optional(),
  headers: z.custom<Record<string, string>>().optional(),
});
const pushBody = z.object({ messages: z.array(pushed) });
const MOST_SIGNATURES = 8;
const SIGNATURE = /(?<=^v1,| v1,)[A-Za-z0-9+/]{43}=/g;
const HMAC = { name: 'HMAC', hash: 'SHA-256' };

/**
 * Returns the messages of a push request, or throws `unauthenticated` unless it is signed as Standard Webhooks specifies.
 *
 * @example
 * const messages = await verifyWebhook({ headers: request.headers, body: await request.text() }, { secret });
 */
export async function verifyWebhook(request: WebhookRequest, options: WebhookOptions): Promise<PushedMessage[]> {
  return verify(request, validate(webhookOptions, options, 'options'));
}

export async function verify(
  { headers, body }: Pick<WebhookRequest, 'headers'> & { readonly body: unknown },
  options: z.output<typeof webhookOptions>,
): Promise<PushedMessage[]> {
  const content = bytesOf(body);
  const timestamp = headerOf(headers, 'webhook-timestamp');
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= options.toleranceSeconds)) {
    throw new HeadraceError('unauthenticated', 'webhook-timestamp is missing, or too far from the time here');
  }
  const prefix = toUtf8(`${headerOf(headers, 'webhook-id')}.${timestamp}.`);
  const signed = new Uint8Array(prefix.length + content.length);
  signed.set(prefix);
  signed.set(content, prefix.length);
  const signatures = (headerOf(headers, 'webhook-signature').match(SIGNATURE) ?? []).slice(0, MOST_SIGNATURES);
  if (!(await isSigned(signed, signatures.map(fromBase64), options.secret))) {
    const hint = isRaw(body) ? '' : `. If the secret is right, parsing has changed the body. ${RAW_BODY_FIX}`;
    throw new HeadraceError('unauthenticated', `No webhook-signature matches the body and the secret${hint}`);
  }
  return pushedMessages(parseJson(fromUtf8(content)));
}

export function pushedMessages(event: unknown): PushedMessage[] {
  return validate(pushBody, event).messages.map((wire) => new PushedMessage(wire));
}

/** WebCrypto compares in constant time. */
async function isSigned(content: Bytes, signatures: readonly Bytes[], secrets: readonly Bytes[]): Promise<boolean> {
  for (const bytes of secrets) {
    const key = await crypto.subtle.importKey('raw', bytes, HMAC, false, ['verify']);
    for (const signature of signatures) if (await crypto.subtle.verify(HMAC, key, signature, content)) return true;
  }
  return false;
}

function headerOf(headers: WebhookRequest['headers'], name: string): string {
  if (typeof headers.get === 'function') return headers.get(name) ?? '';
  return [Object.entries(headers).find(([given]) => given.toLowerCase() === name)?.[1] ?? []].flat().join(' ');
}
