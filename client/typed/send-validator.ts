import { invalidField } from '../../shared/contract/errors.ts';
import { fromBase64 } from '../bytes.ts';
import type { Encoded } from '../producer/encode.ts';
import { Changes } from '../waiting.ts';
import { type Checked, checkBody } from './check.ts';
import { isTyped, type TypedTopic } from './topic.ts';

/**
 * Validates what a typed producer sends. It checks the encoded body, which is what a consumer will check, so a value
 * that JSON changes, such as a `Date`, fails here and not there. Messages pass in the order in which they were given,
 * however long each one's validator takes.
 */
export class SendValidator {
  readonly #topic: TypedTopic;
  readonly #changes = new Changes();
  #last: Promise<unknown> = Promise.resolve();
  #begun = 0;
  #ended = 0;

  /** Undefined unless `topic` has a schema. */
  static of(topic: unknown): SendValidator | undefined {
    return isTyped(topic) ? new SendValidator(topic) : undefined;
  }

  private constructor(topic: TypedTopic) {
    this.#topic = topic;
  }

  /** The messages that have neither passed nor failed. */
  get pending(): number {
    return this.#begun - this.#ended;
  }

  /** Calls `accept` once the message has passed, which is at once if the schema is synchronous. */
  async pass<Result>(message: Encoded, accept: () => Result | Promise<Result>): Promise<Result> {
    const { name } = this.#topic;
    if (message.topic !== name) throw invalidField('topic', `leave it out; this producer sends only to "${name}"`);
    const checking = checkBody(this.#topic, bodyOf(message));
    const finish = (checked: Checked): Result | Promise<Result> => {
      if (checked.invalid) throw checked.invalid;
      return accept();
    };
    if (!('then' in checking) && this.pending === 0) return finish(checking);
    this.#begun++;
    const turn = Promise.allSettled([checking, this.#last]);
    this.#last = turn.then(() => undefined);
    const [checked] = await turn;
    this.#ended++;
    this.#changes.notify();
    if (checked.status === 'rejected') throw checked.reason;
    return finish(checked.value);
  }

  /** Resolves once every earlier message has passed or failed. It rejects with the signal's reason. */
  async settled(signal?: AbortSignal): Promise<void> {
    const begun = this.#begun;
    if (!(await this.#changes.until(() => this.#ended >= begun, { signal }))) signal?.throwIfAborted();
  }
}

function bodyOf({ text, json }: Encoded): string | Uint8Array {
  if (text !== undefined) return text;
  const { body, bodyBase64 } = JSON.parse(json);
  return body ?? fromBase64(bodyBase64);
}
