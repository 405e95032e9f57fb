// Runs three queue processes on one dynalite. They are killed, or paused for 4 to 8 s, while a proxy spoils 3% of
// DynamoDB's calls and 10% of S3's. An ordered and an unordered group consume, and two more groups each hold 2,000 long
// jobs. The run also fails if a kind of fault never happened. A seed does not fix how processes interleave, so a run
// does not replay exactly.
import '../support/offline.ts';
import { Command } from 'commander';
import { interruption, whole } from '../support/program.ts';
import { Ledger } from './ledger.ts';
import { runChaos } from './run.ts';
import { Tally } from './tally.ts';

const PROGRESS_MS = 15_000;

const { minutes, ...options } = new Command('npm run chaos --')
  .description('Runs several queue processes on one DynamoDB under faults, and accounts for every message.')
  .option('--messages <count>', 'the fewest to publish', whole(1), 1_000_000)
  .option('--leases <count>', 'long leases to hold in each of two groups', whole(1), 2000)
  .option('--processes <count>', 'queue processes', whole(2), 3)
  .option('--seed <seed>', 'decides batches and faults', whole(0), 1)
  .option('--minutes <count>', 'fail if it has not ended by then', whole(1), 45)
  .parse()
  .opts<{ messages: number; leases: number; processes: number; seed: number; minutes: number }>();

const [ledger, tally] = [new Ledger(), new Tally()];
const overdue = new AbortController();
setTimeout(() => overdue.abort(new Error(`Not done after ${minutes} minutes.`)), minutes * 60_000).unref();

function printProgress() {
  const { acknowledged, handled, stored } = ledger;
  const acked = `acked ${handled.ordered} ordered and ${handled.unordered} unordered`;
  console.log(`${Math.round(process.uptime())} s: published ${acknowledged}, ${acked}, read back ${stored}`);
}

setInterval(printProgress, PROGRESS_MS).unref();
const signal = AbortSignal.any([interruption(), overdue.signal]);
const failure = await runChaos({ ...options, ledger, tally, signal }).then(
  () => undefined,
  (error) => error,
);
console.table(tally.counts);
printProgress();
console.log(failure ? `Seed ${options.seed} failed. ${failure.message}` : 'None lost, stored twice or out of order.');
process.exit(failure ? 1 : 0);
