import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { FRAME_TYPE, fromFrame, intoFrame, namesFrame } from '../../shared/contract/frame.ts';

const agent = new Agent({ keepAlive: true });

/** A plain keep-alive client, so that the benchmark measures the server. It throws on any failure. */
export function poster({ url, adminKey }, { framed = false } = {}) {
  const always = { authorization: `Bearer ${adminKey}`, accept: framed ? FRAME_TYPE : 'application/json' };
  return (path, body, more = {}) =>
    new Promise((resolve, reject) => {
      const answer = async (response) => {
        const chunks = [];
        await once(
          response.on('data', (chunk) => chunks.push(chunk)),
          'end',
        );
        const bytes = Buffer.concat(chunks);
        if (response.statusCode >= 300) throw new Error(`${response.statusCode} from ${path}: ${bytes}`);
        return namesFrame(response.headers['content-type'])
          ? fromFrame(bytes, JSON.parse)
          : JSON.parse(bytes.toString());
      };
      const [type, content] =
        framed && body.messages ? [FRAME_TYPE, intoFrame(body)] : ['application/json', JSON.stringify(body)];
      const headers = { ...always, ...more, 'content-type': type };
      request(url + path, { method: 'POST', agent, headers }, (response) => resolve(answer(response)))
        .on('error', reject)
        .end(content);
    });
}

/** Makes a topic, and a group of the same name that subscribes to it. */
export async function subscribed(post, name, partitions = 1) {
  await post('/v1/topics', { name, partitions });
  await post('/v1/groups', { name });
  await post(`/v1/groups/${name}/subscriptions`, { topic: name, from: 'earliest' });
}

/** Runs `count` copies of `work` at once. */
export function together(count, work) {
  return Promise.all(Array.from({ length: count }, (_, index) => work(index)));
}

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}
