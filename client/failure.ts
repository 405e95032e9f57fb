import { HeadraceError } from '../shared/contract/errors.ts';
import { describe } from './thrown.ts';

/** Wraps a failure outside the queue, such as a network or disk error, as a retryable error. */
export function unavailable(what: string, cause: unknown): HeadraceError {
  if (cause instanceof HeadraceError) return cause;
  return new HeadraceError('unavailable', `${what}: ${describe(cause)}`, { cause });
}

/** Wraps the application's listener so that a fault in it cannot stop delivery. Without one, events are logged. */
export function listener<Event>(
  given: ((event: Event) => unknown) | undefined,
  words: (event: Event) => string,
): (event: Event) => void {
  const warn = (text: string): void => console.warn(`headrace: ${text}`);
  return async (event) => {
    try {
      await (given ? given(event) : warn(words(event)));
    } catch (error) {
      warn(`${words(event)} (and its listener threw: ${describe(error)})`);
    }
  };
}
