// Lambda's events and results are JSON, so their bodies are strings. The local gateway runs in the functions' process,
// where converting large frames to strings and back would take a tenth of its time. So it may pass bytes instead.
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';

export interface HttpEvent extends APIGatewayProxyEventV2 {
  /** In place of a `body` in base64. */
  bodyBytes?: Buffer | undefined;
  /** The result may have `bodyBytes`. */
  acceptsBytes?: true | undefined;
}

export interface HttpResult extends APIGatewayProxyStructuredResultV2 {
  /** In place of a text `body`: its UTF-8. */
  bodyBytes?: Buffer | undefined;
}

export type Payload = Pick<HttpResult, 'body' | 'isBase64Encoded' | 'bodyBytes'>;

export function bodyOf({ body, isBase64Encoded, bodyBytes }: Payload): Buffer {
  return bodyBytes ?? Buffer.from(body ?? '', isBase64Encoded ? 'base64' : 'utf8');
}

export function bodyLength({ body, isBase64Encoded, bodyBytes }: Payload): number {
  return Buffer.byteLength(bodyBytes ?? body ?? '', isBase64Encoded ? 'base64' : 'utf8');
}
