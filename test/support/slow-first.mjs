import TestSequencer from '@jest/test-sequencer';

const SLOW = /test[\\/](simulation[\\/]simulation|deployed[\\/]synthesised|chaos[\\/]chaos)\.test\.ts$/;

/** With no earlier run to go by, jest starts small files last. These take minutes, and would then run alone. */
export default class SlowFirst extends TestSequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
}
