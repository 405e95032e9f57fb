// npm run bench -- [name ...]: runs the benchmarks named, or all of them. docs/reference/performance.md explains each.
import { benchCron } from './cron.ts';
import '../support/offline.ts';
import { cpus } from 'node:os';
import { benchBatchWindow } from './batch-window.ts';
import { benchBullMq } from './bullmq.ts';
import { benchBundles } from './bundles.ts';
import { benchBytes } from './bytes.ts';
import { benchCleaner, benchDays, benchJoins, benchTimers } from './capacity.ts';
import { benchCeilings } from './ceilings.ts';
import { benchContention } from './contention.ts';
import { benchCost, benchFanOut } from './cost.ts';
import { benchDeduplication } from './deduplication.ts';
import { benchDelayedRelease, benchExpiry } from './expiry.ts';
import { benchExport, benchFailures, benchTyped } from './failures.ts';
import { benchFairness, benchFairWorkers } from './fairness.ts';
import { benchFilters } from './filters.ts';
import { benchIdle } from './idle.ts';
import { benchLatency } from './latency.ts';
import { benchLeases } from './leases.ts';
import { benchLongPolls } from './long-polls.ts';
import { benchPriorities, benchRateLimits } from './priorities-and-rates.ts';
import { benchPublishFile } from './publish-file.ts';
import { benchBacklog, benchCrashes, benchStuckKeys } from './pulls.ts';
import { benchPush } from './push.ts';
import { benchQuiet } from './quiet.ts';
import { benchScaling } from './scaling.ts';
import { benchSend } from './send.ts';
import { benchSources } from './sources.ts';
import { benchSpool } from './spool.ts';
import { benchSqs } from './sqs.ts';
import { benchThroughput } from './throughput.ts';
import { benchWakeup } from './wakeup.ts';
import { benchWorkers } from './workers.ts';

const benchmarks = {
  cost: benchCost,
  bytes: benchBytes,
  'fan-out': benchFanOut,
  filters: benchFilters,
  sources: benchSources,
  deduplication: benchDeduplication,
  idle: benchIdle,
  quiet: benchQuiet,
  'long-polls': benchLongPolls,
  push: benchPush,
  'batch-window': benchBatchWindow,
  expiry: benchExpiry,
  'delayed-release': benchDelayedRelease,
  typed: benchTyped,
  failures: benchFailures,
  export: benchExport,
  contention: benchContention,
  priorities: benchPriorities,
  'rate-limits': benchRateLimits,
  throughput: benchThroughput,
  bullmq: benchBullMq,
  send: benchSend,
  latency: benchLatency,
  wakeup: benchWakeup,
  scaling: benchScaling,
  backlog: benchBacklog,
  'stuck-keys': benchStuckKeys,
  fairness: benchFairness,
  'fair-workers': benchFairWorkers,
  crashes: benchCrashes,
  workers: benchWorkers,
  timers: benchTimers,
  cron: benchCron,
  cleaner: benchCleaner,
  joins: benchJoins,
  days: benchDays,
  ceilings: benchCeilings,
  leases: benchLeases,
  sqs: benchSqs,
  spool: benchSpool,
  file: benchPublishFile,
  bundles: benchBundles,
};

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". They are: ${Object.keys(benchmarks).join(', ')}.`);
  process.exit(2);
}
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of named.length > 0 ? named : Object.keys(benchmarks)) {
  console.log(`\n${name}`);
  console.table(await benchmarks[name]());
}
