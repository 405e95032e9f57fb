import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { PulledMessage } from '../../../shared/contract/delivery.ts';
import type { HeadraceError } from '../../../shared/contract/errors.ts';
import { FRAME_TYPE, intoFrame } from '../../../shared/contract/frame.ts';
import { limits } from '../../../shared/contract/limits.ts';
import { type Check, readTheLog, waitFor } from './check.ts';
import { createGroup, exchange, type Probe, probeNames, requireOk } from './probe.ts';

/** Its account cannot exist, so the call is refused and reaches no function. */
const NO_FUNCTION = 'arn:aws:lambda:us-east-1:000000000000:function:headrace-doctor';
const TEXT = 'naïve 消息 🌊 "quoted"';

/** Takes messages along each path. They share one group, so they run in turn. */
export function messageChecks({ name, url, admin, client, key }: Probe): Check[] {
  const group = name;
  const publish = (message: { body: string; delaySeconds?: number }, signal: AbortSignal): Promise<unknown> =>
    client.publish({ topic: name, messages: [message] }, { signal });
  const receive = (body: string, signal: AbortSignal): Promise<PulledMessage> =>
    waitFor(signal, async () => {
      const request = { group, consumer: 'doctor', waitSeconds: 5, leaseSeconds: 600 };
      return (await client.pull(request, { signal })).messages.find((message) => message.body === body);
    });
  const consume = async (body: string, signal: AbortSignal): Promise<void> => {
    const { stale } = await client.ack({ group, receipts: [(await receive(body, signal)).receipt] }, { signal });
    if (stale.length > 0) throw new Error('The ack was refused.');
  };
  const roundTrip = (body: string, delaySeconds?: number) => async (signal: AbortSignal) => {
    await publish({ body, delaySeconds }, signal);
    await consume(body, signal);
  };
  const binary = (body: string, bytes: Buffer<ArrayBuffer>, headers: object) => async (signal: AbortSignal) => {
    const request = { body: bytes, headers: { ...headers, authorization: `Bearer ${key.key}` } };
    requireOk(await exchange(`${url}/v1/topics/${name}/messages`, signal, request));
    await consume(body, signal);
  };
  const [zipped, framed] = [`gzip ${TEXT}`, `frame ${TEXT}`];
  const binaryFix =
    'Something between here and the function changes binary bodies. Call ApiUrl directly, or let the proxy or firewall pass them unchanged.';
  return [
    { name: 'Publish, pull and ack', fix: readTheLog('publish, pull or ack'), run: roundTrip(TEXT) },
    {
      name: 'A message of 3 MiB, through S3',
      fix: `If the status is 413, raise the body limit of the proxy or firewall in between. ${readTheLog('publish or pull')}`,
      run: roundTrip(randomBytes((limits.messageBytes * 9) / 16).toString('base64')),
    },
    {
      name: 'A gzip request',
      fix: `${binaryFix} Until then, give producers compress: false.`,
      run: binary(zipped, gzipSync(JSON.stringify({ messages: [{ body: zipped }] })), {
        'content-type': 'application/octet-stream',
        'content-encoding': 'gzip',
      }),
    },
    {
      name: 'A framed request',
      fix: binaryFix,
      run: binary(framed, intoFrame({ messages: [{ body: framed }] }), { 'content-type': FRAME_TYPE }),
    },
    { name: 'A scheduled message', fix: readTheLog('publish or pull'), run: roundTrip('scheduled', 1) },
    {
      name: 'A retry, a dead letter and its redrive',
      fix: readTheLog('ack, pull or admin'),
      async run(signal): Promise<void> {
        const receipts = async (): Promise<string[]> => [(await receive('failing', signal)).receipt];
        await publish({ body: 'failing' }, signal);
        await client.nack({ group, receipts: await receipts(), delaySeconds: 1 }, { signal });
        await client.reject({ group, receipts: await receipts() }, { signal });
        await admin.redrive({ group, all: true }, { signal });
        await consume('failing', signal);
      },
    },
    {
      name: 'A publish wakes an idle consumer',
      fix: `Let WebSockets pass the proxy or firewall in between. Until then consumers poll, which costs more. ${readTheLog('connections or publish')}`,
      async run(signal): Promise<string | undefined> {
        const ticket = await client.createGroupTicket({ group, consumer: 'doctor' }, { signal }).catch(unlessOff);
        if (typeof ticket === 'string') return ticket;
        const { listen } = await import('../../wakeups/node-socket.ts');
        const done = new AbortController();
        const seen = new Set<'wakeup' | 'pong' | 'close'>();
        const note = (event: 'wakeup' | 'pong' | 'close') => (): void => void seen.add(event);
        const listener = { signal: done.signal, onOpen: () => {}, onText: note('wakeup'), onPong: note('pong') };
        listen(ticket.url, listener).then(note('close'), note('close'));
        try {
          // A publisher may not know of the connection for a few seconds.
          await waitFor(signal, async () => {
            if (seen.has('close')) throw new Error('The WebSocket was refused or closed.');
            await publish({ body: 'waking' }, signal);
            return seen.has('wakeup');
          });
        } finally {
          done.abort();
        }
        return seen.has('pong') ? undefined : 'A ping got no reply, so idle consumers reconnect every minute.';
      },
    },
    {
      name: 'A publish wakes push',
      fix: `Check that the push function is not throttled, as by a reserved concurrency of 0. ${readTheLog('publish or push')}`,
      async run(signal): Promise<void> {
        const { pushGroup } = probeNames(name);
        await createGroup(admin, name, { name: pushGroup, mode: 'push', push: { functionArn: NO_FUNCTION } });
        // A publisher may not know of the new group for a few seconds, so this publishes until one does.
        await waitFor(signal, async () => {
          await publish({ body: 'pushed' }, signal);
          const { lastError, lastSuccessAt } = await admin.getPushStatus({ group: pushGroup }, { signal });
          return lastError ?? lastSuccessAt;
        });
      },
    },
  ];
}

/** A deployment with no WebSocket API, or in an upgrade, says so, and its consumers poll. */
function unlessOff(error: HeadraceError): string {
  if (error.status === 404 || error.status === 409) return `Wake-ups are off. ${error.message}`;
  throw error;
}
