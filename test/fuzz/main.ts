// Runs the property tests of this folder for a given time. `--seconds 0 --seed S` replays a failure.
import { spawnSync } from 'node:child_process';
import { Command } from 'commander';
import { whole } from '../support/program.ts';

const command = new Command('npm run fuzz --')
  .description('Runs the properties of the stored formats and the importers at length.')
  .argument('[subject]', 'segment, cursor, receipts, spool, frames or importers', '')
  .option('--seconds <count>', 'CPU time for each property; 0 runs one seed', whole(0), 20)
  .option('--seed <seed>', 'the first seed', whole(0), Math.floor(Math.random() * 1e9))
  .parse();
const { seconds, seed } = command.opts<{ seconds: number; seed: number }>();

console.log(`From seed ${seed}`);
const jest = ['-i', '--testTimeout', `${2 ** 31 - 1}`, `test/fuzz/${command.processedArgs[0]}`];
const env = { ...process.env, FUZZ_SEED: `${seed}`, FUZZ_SECONDS: `${seconds}` };
process.exitCode = spawnSync('npm', ['test', '--silent', '--', ...jest], { env, stdio: 'inherit' }).status ?? 1;
