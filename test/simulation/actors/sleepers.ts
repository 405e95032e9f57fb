/** Consumers that wait for wake-ups, on a topic and a group of their own, and the check that they are never too late. */
import { createGroup } from '../../../shared/admin/groups/commands.ts';
import { subscribe } from '../../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../../shared/admin/topics/commands.ts';
import { requireGroup } from '../../../shared/catalog/lookup.ts';
import type { Context } from '../../../shared/context/context.ts';
import { type PullRequest, pullRoutes } from '../../../shared/contract/delivery.ts';
import { hasCode } from '../../../shared/contract/errors.ts';
import { limits } from '../../../shared/contract/limits.ts';
import { UNHEARD_MS } from '../../../shared/contract/wakeups.ts';
import { pull } from '../../../shared/delivery/pull/pull.ts';
import { system } from '../../../shared/model/principal.ts';
import { publish } from '../../../shared/publish/publish.ts';
import { closeConnection, openConnection } from '../../../shared/wakeups/connections.ts';
import { createGroupTicket } from '../../../shared/wakeups/tickets.ts';
import type { Evidence } from '../checks/check.ts';
import type { Actor, Stage } from './actor.ts';

const NAME = 'chat';
const POLL_MS = 1000;
const JOB_MS = 500;
/** By then, every write that the faults held up has been applied. */
const SETTLING_MS = 40_000;
/** For a few polls and jobs, and their storage calls. */
const PROMPT_MS = 12_000;

export async function setUpSleepers(context: Context): Promise<void> {
  await createTopic(context, system, { name: NAME, partitions: 2 });
  await createGroup(context, system, { name: NAME, mode: 'cluster' });
  await subscribe(context, system, NAME, { topic: NAME, from: 'earliest', ordered: false, maxAttempts: 100 });
}

export const sleeperOperations = {
  sendToSleepers: async (context: Context, request: { label: string; delaySeconds: number; settled: boolean }) => {
    await publish(context, NAME, [{ body: request.label, delaySeconds: request.delaySeconds }]);
    return {};
  },
  sleeperPull: async (context: Context, request: Pick<PullRequest, 'consumer' | 'wakeups' | 'ack'>) => {
    const body = pullRoutes.pull.body.parse({ ...request, max: 1, leaseSeconds: 5 });
    const { messages, pullAgainInSeconds } = await pull(context, await requireGroup(context, NAME, 'cached'), body);
    return { label: messages[0]?.body, receipt: messages[0]?.receipt, pullAgainInSeconds };
  },
  connect: async (context: Context, { consumer, connectionId }: { consumer: string; connectionId: string }) => {
    const group = await requireGroup(context, NAME);
    try {
      const { url } = await createGroupTicket(context, group, { consumer, caller: system, host: 'api' });
      await openConnection(context, { connectionId, ticket: url.split('=')[1] ?? '', address: '192.0.2.1' });
      return { accepted: true };
    } catch (error) {
      // Its member has expired, or the ticket's deletion got no answer, and so it looks used.
      if (hasCode(error, 'not_found', 'unauthenticated')) return { accepted: false };
      throw error;
    }
  },
  disconnect: (context: Context, { connectionId }: { connectionId: string }) =>
    closeConnection(context, connectionId).then(() => ({})),
};

/** Follows "In any language" in docs/reference/wakeups.md, with one slow handler. */
class Sleeper {
  readonly #stage: Stage;
  readonly #name: string;
  readonly #handled: Set<string>;
  #connectionId: string | undefined;
  #pollUntil = 0;
  #woken = new AbortController();

  constructor(stage: Stage, name: string, handled: Set<string>) {
    this.#stage = stage;
    this.#name = name;
    this.#handled = handled;
  }

  async consume(isOver: () => boolean): Promise<void> {
    const { call, now, sleep, random } = this.#stage;
    for (let ack: string[] = [], slept = false; !isOver(); ) {
      const reason = this.#woken.signal.aborted ? 'woken' : slept ? 'idle' : 'waiting';
      const covered = this.#connectionId !== undefined && now() >= this.#pollUntil;
      this.#woken = new AbortController();
      const wakeups = this.#connectionId === undefined ? undefined : reason;
      const pulled = await call(this.#name, 'sleeperPull', { consumer: this.#name, wakeups, ack });
      ack = pulled?.receipt ? [pulled.receipt] : [];
      slept = covered && pulled?.pullAgainInSeconds !== undefined;
      if (pulled?.label) {
        this.#handled.add(pulled.label);
        if (random.chance(0.5)) this.disconnect();
        await sleep(JOB_MS);
      } else if (this.#connectionId === undefined) await Promise.all([this.#connect(), sleep(POLL_MS)]);
      else await sleep(slept ? (pulled?.pullAgainInSeconds ?? 0) * 1000 : POLL_MS, this.#woken.signal);
    }
  }

  disconnect(): void {
    if (this.#connectionId !== undefined) this.#stage.webSockets.close(this.#connectionId);
    this.#connectionId = undefined;
    this.#woken.abort();
  }

  async #connect(): Promise<void> {
    const { call, now, random, webSockets } = this.#stage;
    const connectionId = `${this.#name}-${random.integer(0, 1e9)}`;
    if (!(await call(this.#name, 'connect', { consumer: this.#name, connectionId }))?.accepted) return;
    this.#connectionId = connectionId;
    this.#pollUntil = now() + UNHEARD_MS;
    webSockets.open(connectionId, ({ quietMs }) => {
      this.#pollUntil = Math.max(this.#pollUntil, now() + quietMs);
      this.#woken.abort();
    });
  }
}

/** Messages come singly and in bursts, at once and on a timer: first among the faults, and then again without them. */
export const sleepers: Actor = {
  ends: true,
  async run(stage) {
    const { plan, call, calm, random, sleep, now } = stage;
    if (!plan.wakeups) return;
    const [sent, handled] = [[] as string[], new Set<string>()];
    let over = false;
    const all = ['sleeper-0', 'sleeper-1', 'sleeper-2'].map((name) => new Sleeper(stage, name, handled));
    for (const sleeper of all) void sleeper.consume(() => over);
    const sendSome = async (settled: boolean) => {
      for (let burst = random.pick([1, 1, 4]); burst > 0; burst--) {
        const request = { label: `chat-${random.integer(0, 1e9)}`, delaySeconds: random.pick([0, 0, 0, 6]), settled };
        if (await call('chatter', 'sendToSleepers', request)) sent.push(request.label);
      }
      await sleep(random.integer(200, 6000));
    };
    while (!calm()) await sendSome(false);
    await sleep(SETTLING_MS);
    // As the gateway does after two hours.
    for (const sleeper of all) sleeper.disconnect();
    for (let round = 0; round < 6; round++) await sendSome(true);
    const giveUpAt = now() + limits.idlePullSeconds * 1000 + 2 * PROMPT_MS;
    while (now() < giveUpAt && sent.some((label) => !handled.has(label))) await sleep(POLL_MS);
    over = true;
  },
};

/** Every message reaches a sleeper. Once storage is sound, that is prompt, or within two minutes if wake-ups go astray. */
export function* sleepersWake({ plan, history, disagreementMs }: Evidence) {
  const pulls = history.of('sleeperPull');
  const allowedMs = PROMPT_MS + disagreementMs + (plan.wakeups === 'faulty' ? limits.idlePullSeconds * 1000 : 0);
  for (const { number, request, response, end } of history.of('sendToSleepers')) {
    if (!response) continue;
    const pulledAt = pulls.find((each) => each.response?.label === request.label)?.end;
    const lateMs = (pulledAt ?? Number.POSITIVE_INFINITY) - end - request.delaySeconds * 1000;
    if (pulledAt === undefined || (request.settled && lateMs > allowedMs))
      yield `slept: ${request.label}, sent by #${number}, was pulled ${lateMs} ms after it was due`;
  }
}
