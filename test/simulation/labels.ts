export interface Content {
  readonly body?: string;
  readonly bodyBase64?: string;
}

export function bytesOf({ body, bodyBase64 = '' }: Content): Buffer {
  return body === undefined ? Buffer.from(bodyBase64, 'base64') : Buffer.from(body);
}

/** Every body starts with a label of its own (in JSON, quoted) and a space, so that the checks need not trust the queue's ids. */
export function labelOf({ body, bodyBase64 = '' }: Content): string {
  const start = body ?? Buffer.from(bodyBase64.slice(0, 32), 'base64').toString();
  return start.slice(0, start.indexOf(' ')).replace(/^\["(.*)",$/, '$1');
}
