// Sends keyed 1 KB messages through the local runtime and the SDK, with nacks, delays and the cleaner. It fails if
// memory rises or the traffic falls behind. Give it half a spare core.
import '../support/offline.ts';
import { setTimeout as delay } from 'node:timers/promises';
import { Command } from 'commander';
import { median } from '../bench/http.ts';
import { type QueueProcess, startProcess, temporaryFolder } from '../support/process.ts';
import { interruption, whole } from '../support/program.ts';
import { sampleMemory } from './memory.mjs';
import { runTraffic } from './traffic.ts';
import { rise } from './trend.ts';

const SAMPLE_EVERY_MS = 5000;
/** By then the bounded caches are full, the code is compiled, and the log is being trimmed. */
const WARM_UP_SECONDS = 180;
/** Resident memory also moves with the allocator and with LevelDB's compactions. */
const MOST_RISE_MIB = { live: 3, resident: 24 };
/** glibc otherwise keeps tens of MiB of freed buffers, and takes longer than the warm-up to gather them. */
const FRUGAL_MALLOC = { MALLOC_MMAP_THRESHOLD_: '16384', MALLOC_ARENA_MAX: '1' };

const { minutes, rate, verbose } = new Command('npm run soak --')
  .description('Keeps the local runtime and the SDK busy, and fails if the memory of either keeps rising.')
  .option('--minutes <count>', 'how long; the cleaner first deletes after six', whole(7), 10)
  .option('--rate <count>', 'messages a second', whole(250), 400)
  .option('--verbose', 'print every sample')
  .parse()
  .opts<{ minutes: number; rate: number; verbose?: true }>();

async function sampleServer({ child, exited, output }: QueueProcess) {
  const from = output().length;
  child.kill('SIGUSR2');
  while (child.exitCode === null && child.signalCode === null) {
    const [, json] = /^memory (.*)\n/m.exec(output().slice(from)) ?? [];
    if (json) return JSON.parse(json);
    await delay(50);
  }
  throw new Error(`The server ended with ${await exited}:\n${output()}`);
}

async function watch(server: QueueProcess, interrupted: AbortSignal) {
  const samples = [];
  const started = performance.now();
  for (let seconds = 0; seconds < minutes * 60; ) {
    await delay(SAMPLE_EVERY_MS, undefined, { signal: interrupted });
    seconds = (performance.now() - started) / 1000;
    const sample = { seconds, client: sampleMemory(), server: await sampleServer(server) };
    const show = (who) => `${who} ${sample[who].live.toFixed(1)} MiB live, ${sample[who].resident.toFixed(0)} resident`;
    if (samples.push(sample) % 12 === 0 || verbose)
      console.log(`${seconds.toFixed(0)} s: ${show('server')}; ${show('client')}`);
  }
  return samples.filter(({ seconds }) => seconds >= WARM_UP_SECONDS);
}

function judge(samples, counts): string[] {
  const [first, last] = [samples[0], samples.at(-1)];
  const rows = ['server', 'client'].flatMap((who) =>
    Object.entries(MOST_RISE_MIB).map(([kind, allowed]) => ({
      memory: `${who}, ${kind}`,
      'median MiB': Number(median(samples.map((sample) => sample[who][kind])).toFixed(1)),
      rise: Number(rise(samples.map((sample) => [sample.seconds, sample[who][kind]])).toFixed(1)),
      allowed,
      cores: Number(((last[who].cpuSeconds - first[who].cpuSeconds) / (last.seconds - first.seconds)).toFixed(2)),
    })),
  );
  console.table(counts);
  console.table(rows);
  return [
    ...rows.filter((row) => !(row.rise <= row.allowed)).map((row) => `Memory rose by ${row.rise} MiB: ${row.memory}.`),
    ...Object.keys(counts).flatMap((what) => (counts[what] > 0 ? [] : `Never happened: ${what}.`)),
    ...(counts.handled < counts.published ? ['Not every message was handled.'] : []),
    ...(counts.published < 0.9 * rate * minutes * 60 ? ['The machine did not keep up the rate.'] : []),
  ];
}

const interrupted = interruption();
const folder = temporaryFolder();
let [server, failures] = [undefined, []];
try {
  const command = [process.execPath, '--import', './test/soak/probe.mjs', 'dist/dev.js'];
  server = await startProcess(folder.path, [], { command, env: { POWERTOOLS_LOG_LEVEL: 'ERROR', ...FRUGAL_MALLOC } });
  const watched = new AbortController();
  const watching = watch(server, interrupted).then((samples) => {
    watched.abort();
    return samples;
  });
  failures = judge(...(await Promise.all([watching, runTraffic(server, rate, watched.signal)])));
} catch (error) {
  failures = [error.stack];
} finally {
  await server?.stop('SIGKILL');
  folder.remove();
}
console.log(failures.join('\n') || 'Memory held flat.');
process.exit(failures.length > 0 ? 1 : 0);
