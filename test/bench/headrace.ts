import { connect } from '../../client/node.ts';
import { startProcess, temporaryFolder } from '../support/process.ts';
import { poster, subscribed, together } from './http.ts';

/** The local runtime in a process of its own, as a peer whose messages `move` publishes, consumes and acks. */
export async function startHeadrace(move, options = {}) {
  const folder = temporaryFolder();
  const queue = await startProcess(folder.path, [], options);
  async function run(name, bodies, each) {
    await subscribed(poster(queue), name);
    const received = await move(queue, name, bodies, each);
    if (received !== each.total) throw new Error(`${received} of ${each.total} messages arrived.`);
  }
  return { pid: queue.child.pid, run, stop: () => queue.stop().then(folder.remove) };
}

export function overHttp(format) {
  return async (queue, name, bodies, { batch, total, lanes }) => {
    const post = poster(queue, format);
    let received = 0;
    const consume = async (index) => {
      let ack = [];
      // Each consumer takes an equal share, so that none is left waiting at the end.
      for (let left = total / 2; left > 0; left -= ack.length) {
        const request = { consumer: `c${index}`, max: Math.min(batch, left), waitSeconds: 5, ack };
        ack = (await post(`/v1/groups/${name}/pull`, request)).messages.map(({ receipt }) => receipt);
        received += ack.length;
      }
      await post(`/v1/groups/${name}/ack`, { receipts: ack });
    };
    const publish = (messages) => post(`/v1/topics/${name}/messages`, { messages });
    await Promise.all([inBatches(bodies, { batch, total, lanes }, publish), together(2, consume)]);
    return received;
  };
}

export async function throughSdk({ url, adminKey }, name, bodies, { batch, total, lanes }) {
  const queue = connect({ url, key: adminKey });
  const producer = queue.producer({ topic: name, batchSize: batch, maxInFlight: lanes });
  const done = new AbortController();
  let received = 0;
  const count = (messages) => {
    received += messages.length;
    if (received >= total) done.abort();
  };
  const options = { handlerBatchSize: batch, pullBatchSize: batch, lowLatency: true, signal: done.signal };
  await Promise.all([
    inBatches(bodies, { batch, total, lanes }, (messages) => Promise.all(messages.map((each) => producer.send(each)))),
    together(2, () => queue.consumeBatches(name, count, options)),
  ]);
  return received;
}

/** Gives `total` messages to `publish`, `batch` at a time in each of `lanes`. */
export function inBatches(bodies, { batch, total, lanes, keys = 0 }, publish) {
  let sent = 0;
  const next = () => ({ body: bodies[sent++ % bodies.length], key: keys > 0 ? `k${sent % keys}` : undefined });
  return together(lanes, async () => {
    while (sent < total) await publish(Array.from({ length: batch }, next));
  });
}
