import { setImmediate } from 'node:timers/promises';
import type { History } from './history.ts';
import type { PlantedBug } from './planted-bugs.ts';
import { runSeed } from './run.ts';
import { requiredBranches } from './scenario.ts';

/** Fewer seeds than this may miss a rare branch by chance. */
export const USUAL_SEEDS = 200;
const VIOLATIONS_SHOWN = 5;
const PROGRESS_EVERY = 100;

// Each of these prints what it finds, and answers whether all was well.

export async function replay(seed: number): Promise<boolean> {
  const { plan, history, violations } = await runSeed(seed, { narrated: true });
  console.log([JSON.stringify(plan), ...(history.lines ?? []), '', ...violations].join('\n'));
  console.log(`Seed ${seed}: ${violations.length} violations.`);
  return violations.length === 0;
}

/** A seed that throws, or leaves a rejection unhandled, has failed like any other, and the next one still runs. */
async function tryOut(seed: number): Promise<{ history?: History; violations: string[] }> {
  const thrown: string[] = [];
  const keep = (error: unknown) => void thrown.push(`error: the run threw ${(error as Error)?.stack ?? error}`);
  process.on('unhandledRejection', keep);
  const run = await runSeed(seed).catch(keep);
  await setImmediate();
  process.off('unhandledRejection', keep);
  return { history: run?.history, violations: [...thrown, ...(run?.violations ?? [])] };
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

export async function explore(from: number, seeds: number): Promise<boolean> {
  const counts = new Map<string, number>();
  const failures: string[] = [];
  let requests = 0;
  for (let done = 1; done <= seeds; done++) {
    const seed = from + done - 1;
    const { history, violations } = await tryOut(seed);
    requests += history?.calls.length ?? 0;
    for (const [event, count] of history?.counts ?? []) counts.set(event, (counts.get(event) ?? 0) + count);
    if (violations.length > 0) {
      const kinds = new Set(violations.map((violation) => violation.slice(0, violation.indexOf(':'))));
      failures.push(`npm run simulate -- --seed ${seed}  # ${[...kinds].join(', ')}`);
      console.log([`Seed ${seed} failed:`, ...violations.slice(0, VIOLATIONS_SHOWN)].join('\n  '));
    }
    if (done % PROGRESS_EVERY === 0 || done === seeds)
      console.log(
        `${done} of ${seeds}: ${failures.length} failed, ${(cpuSeconds() / done).toFixed(3)} s of CPU a seed`,
      );
  }
  for (const [event, count] of [...counts].sort()) console.log(`${String(count).padStart(9)}  ${event}`);
  const unreached = requiredBranches.filter((branch) => !counts.has(branch));
  if (unreached.length > 0) console.log(`Never reached: ${unreached.join(', ')}.`);
  console.log(
    [`${seeds} seeds from ${from}, ${requests} requests: ${failures.length} seeds failed.`, ...failures].join('\n'),
  );
  return failures.length === 0 && (unreached.length === 0 || seeds < USUAL_SEEDS);
}

/** Runs seeds with a bug planted until the checks report its symptom. */
export async function hunt(bug: PlantedBug, from: number, seeds: number): Promise<boolean> {
  const { name, symptom, likelySeed, ...planted } = bug;
  const range = Array.from({ length: seeds }, (_, index) => from + index);
  for (const seed of range.includes(likelySeed) ? new Set([likelySeed, ...range]) : range) {
    const found = (await runSeed(seed, planted)).violations.find((violation) => violation.startsWith(`${symptom}:`));
    if (!found) continue;
    console.log(`Caught: ${name}. Seed ${seed}, ${found}`);
    return true;
  }
  console.log(`Missed: ${name}. None of ${seeds} seeds reported "${symptom}".`);
  return false;
}
