import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { connect } from '../../client/node.ts';
import { listening } from '../support/endpoints.ts';
import type { Session } from './session.ts';

const PASSED_HEADERS = ['authorization', 'content-type', 'content-encoding', 'idempotency-key'];

/**
 * A spool of three batches. The first is done; the second has a message set aside, and the rest of it was stored but
 * never answered; the third is unsent. It answers what the topic `sales` must hold once the spool has drained.
 */
export async function writeSpool({ url, adminKey, admin }: Session, path: string) {
  await admin.createTopic({ name: 'sales', maxMessageBytes: 100 });
  let stored = 0;
  let onSilence: () => void;
  const silence = new Promise<void>((resolve) => {
    onSilence = resolve;
  });
  const relay = await listening(
    createServer(async (request, response) => {
      const headers = Object.entries(request.headers).filter(([name]) => PASSED_HEADERS.includes(name));
      const answer = await fetch(url + request.url, { method: 'POST', headers, body: await buffer(request) });
      if (answer.ok && ++stored === 2) return onSilence();
      response
        .writeHead(answer.status, { 'content-type': answer.headers.get('content-type') })
        .end(await answer.text());
    }),
  );
  const producer = await connect({ url: relay.url, key: adminKey }).bufferedProducer({
    topic: 'sales',
    spool: { path },
    batchSize: 3,
    maxInFlight: 1,
    lingerMs: 10_000,
    onReport: () => {},
  });
  const messages = [
    ...['1', '2', '3', '4', 'too large '.repeat(20), '5'].map((body) => ({ body, key: 'till' })),
    { body: 'tab\t, line\n and 🚚', key: 'till', tag: 'cash', headers: { till: '3' } },
    { bodyBase64: 'AAoJ/w==', partition: 0 },
    { body: 'voucher', deduplicationId: 'voucher', expiresInSeconds: 3600 },
  ];
  for (const { bodyBase64, ...message } of messages)
    await producer.enqueue({ ...message, body: message.body ?? Buffer.from(bodyBase64, 'base64') });
  await silence;
  await producer.close({ timeoutSeconds: 0 });
  await relay.close();
  const kept = messages.filter(({ body }) => !body?.startsWith('too large'));
  return kept.map(({ deduplicationId: _id, expiresInSeconds: _seconds, ...message }) => message);
}
