import { setFlagsFromString } from 'node:v8';

/**
 * Makes V8's background threads do less. On a small machine they take CPU from the requests, and these two settings
 * save about a fifth of all CPU time with large batches (`npm run bench -- throughput`). They affect the whole process,
 * so a queue that runs inside another program does without them.
 */
export function tuneV8(): void {
  // The buffers of large requests count as growth of the heap, which would be collected whole twice a second.
  setFlagsFromString('--heap-growing-percent=300');
  // Most code runs once a request, and inlining deeply costs more to compile than it saves.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=50');
}
