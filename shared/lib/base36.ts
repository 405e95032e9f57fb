const PAIRS = 36 ** 2;
const SHORT = Array.from({ length: PAIRS }, (_, value) => value.toString(36));
const PADDED = SHORT.map((digits) => digits.padStart(2, '0'));

/** As `value.toString(36)`, which is too slow to call several times for each message. */
export function base36(value: number): string {
  if (value < PAIRS) return SHORT[value] ?? value.toString(36);
  return base36(Math.floor(value / PAIRS)) + PADDED[value % PAIRS];
}
