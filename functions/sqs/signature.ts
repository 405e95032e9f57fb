import { createHash, createHmac, type Hash, type Hmac, timingSafeEqual } from 'node:crypto';
import { SignatureV4 } from '@smithy/signature-v4';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { useKey } from '../../shared/access/authenticate.ts';
import { findCredentials } from '../../shared/access/sqs-credentials.ts';
import type { Context } from '../../shared/context/context.ts';
import { signingTime } from '../../shared/lib/clock.ts';
import type { Principal } from '../../shared/model/principal.ts';
import { SqsError } from '../../shared/sqs/errors.ts';
import { bodyOf } from '../http/payload.ts';

const CLOCK_WINDOW_MS = 15 * 60_000;
const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 +Credential=([^/ ]{1,128})\/\d{8}\/([\w-]{1,64})\/sqs\/aws4_request, *SignedHeaders=([\w;.-]+), *Signature=([0-9a-f]{64})$/;
/** If the target were not signed, a captured request could be replayed as another action. */
const MUST_BE_SIGNED = ['host', 'x-amz-date', 'x-amz-target'];

/** Node's SHA-256, in the shape that the signer takes. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(secret?: unknown) {
    this.#hash = secret === undefined ? createHash('sha256') : createHmac('sha256', secret as string | Uint8Array);
  }

  update(data: unknown): void {
    this.#hash.update(data as string | Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

/** Signs the request again, as its sender says it did, and returns who that is if the signatures agree. */
export async function verifySignature(
  context: Context,
  event: APIGatewayProxyEventV2,
): Promise<{ caller: Principal; region: string }> {
  const { headers } = event;
  if (!headers.authorization)
    throw new SqsError('MissingAuthenticationToken', 'Sign the request with the credentials of a Headrace key.');
  const [, accessKeyId = '', region = '', list = '', signature = ''] = AUTHORIZATION.exec(headers.authorization) ?? [];
  const signed = list.split(';');
  const stamp = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/.exec(headers['x-amz-date'] ?? '');
  const signingDate = new Date(stamp ? `${stamp.slice(1, 4).join('-')}T${stamp.slice(4).join(':')}Z` : Number.NaN);
  if (!MUST_BE_SIGNED.every((name) => signed.includes(name)) || Number.isNaN(signingDate.getTime())) {
    const detail = `Give a Signature Version 4 for the service sqs that covers ${MUST_BE_SIGNED.join(', ')}.`;
    throw new SqsError('IncompleteSignature', detail);
  }
  if (Math.abs(signingDate.getTime() - signingTime(context.clock)) > CLOCK_WINDOW_MS)
    throw new SqsError('SignatureDoesNotMatch', "Signature expired: it is over 15 minutes from the server's clock.");
  const found = await findCredentials(context, accessKeyId);
  if (!found) throw new SqsError('InvalidClientTokenId', 'This access key id is unknown, or has been revoked.');

  const body = bodyOf(event);
  const covered = new Map(Object.entries(headers).filter(([name]) => signed.includes(name)) as [string, string][]);
  // The signer would trust this header instead of hashing the body.
  if (covered.has('x-amz-content-sha256'))
    covered.set('x-amz-content-sha256', createHash('sha256').update(body).digest('hex'));
  const credentials = { accessKeyId, secretAccessKey: found.secretAccessKey };
  const signer = new SignatureV4({ service: 'sqs', region, credentials, sha256: Sha256, applyChecksum: false });
  const request = {
    method: event.requestContext.http.method,
    protocol: 'https:',
    hostname: headers.host ?? '',
    path: event.rawPath,
    query: { ...event.queryStringParameters } as Record<string, string>,
    headers: Object.fromEntries(covered),
    body,
  };
  const again = await signer.sign(request, { signingDate, signableHeaders: new Set(signed) });
  if (!timingSafeEqual(Buffer.from(String(again.headers.authorization).slice(-64)), Buffer.from(signature)))
    throw new SqsError(
      'SignatureDoesNotMatch',
      'The signature does not match the request. Check the secret access key.',
    );
  return { caller: await useKey(context, found.key), region };
}
