import { limits } from '../contract/limits.ts';
import { cutText } from '../contract/reason.ts';

/** A reason that was cut ends at a place that depends on the length of its ids, so only its start is compared. */
const COMPARED_CHARACTERS = 120;

const DATE_IN_WORDS = /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d\d? )?[A-Z][a-z]{2}(?= \d)/g;
const EMAIL = /(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w/g;
const WORD = /[\w-]+/g;
const RUN_OF_WILDCARDS = /\*(?:(?:[.,:+] ?| )\*)+/g;

const HTTP_STATUS = /^(?:30[1-8]|4[0-2]\d|431|451|5[0-2]\d)$/;
const BEFORE_STATUS = /(?:http(?:\/[\d.]+| error)?|status(?:.?code)?|responded(?: with)?|returned|answered)\W{1,3}$/i;
const NAME_WITH_DIGIT = /^(?:s3|ec2|utf-?8|base64|sha-?\d+|md5|ipv[46]|oauth2)$/i;
const NODE_ERROR_CODE = /^ERR_[A-Z\d_]+$/;
/** Ids that happen to have no digit: hexadecimal, and the likes of `cus_NffrFeUfNVtHib`. */
const LETTERS_ONLY_ID = /^(?:[a-f]{7,}|[a-z]+_(?=(?:[a-z]*[A-Z]){3})[A-Za-z]{10,})$/;

/**
 * A reason with `*` for each id, number and time: `Order 17 has no price` is `Order * has no price`. One wildcard
 * serves for all, since an id may happen to look like a number. An HTTP status stays, because a 404 and a 500 are
 * different failures.
 */
export function reasonPattern(reason: string): string {
  const pattern = reason
    .replace(DATE_IN_WORDS, '*')
    .replace(EMAIL, '*')
    .replace(WORD, (word, at: number, text: string) => (varies(word) && !isStatus(word, at, text) ? '*' : word))
    .replace(RUN_OF_WILDCARDS, '*');
  return reason.length < limits.reasonCharacters ? pattern : `${cutText(pattern, COMPARED_CHARACTERS)}…`;
}

function varies(word: string): boolean {
  if (/\d/.test(word)) return !NAME_WITH_DIGIT.test(word) && !NODE_ERROR_CODE.test(word);
  // A long word is random if far more of it is in capitals than in camel case.
  const capitals = word.length >= 16 && /[a-z]/.test(word) ? word.replace(/[^A-Z]/g, '').length : 0;
  return capitals > 0.3 * word.length || LETTERS_ONLY_ID.test(word);
}

/** `HTTP 404` and `failed: 404 Not Found` have one, and `Order 404 not found` has none. */
function isStatus(word: string, at: number, text: string): boolean {
  if (!HTTP_STATUS.test(word)) return false;
  const before = text.slice(Math.max(0, at - 20), at);
  return BEFORE_STATUS.test(before) || (/(?:^|: |\()$/.test(before) && /^ [A-Z]/.test(text.slice(at + 3)));
}
