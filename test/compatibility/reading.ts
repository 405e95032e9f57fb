import { ok } from '../support/api.ts';
import { ack, pull } from '../support/traffic.ts';

export async function logOf({ api }, topic, partition = 0) {
  return (await ok(api('GET', `/v1/topics/${topic}/partitions/${partition}/messages`))).messages;
}

/** All that a group hands out now, as `<body>/<attempt>`. */
export async function take({ api }, group, request = {}) {
  const messages = await pull(api, group, request);
  if (messages.length === 0) return [];
  await ack(api, group, messages);
  return [...messages.map(({ body, attempt }) => `${body}/${attempt}`), ...(await take({ api }, group, request))];
}
