import { limits } from './limits.ts';

/** Cuts between whole characters, and replaces any half of a surrogate pair. */
export function cutText(text: string, characters: number): string {
  return [...text.slice(0, 2 * characters)].slice(0, characters).join('').toWellFormed();
}

/** A failure's reason as it is stored. */
export function cutReason(reason: string): string {
  return cutText(reason, limits.reasonCharacters);
}
