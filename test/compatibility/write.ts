// node scripts/run.mjs test/compatibility/write.ts [--replace]: writes this format's folder under test/fixtures.
import '../support/offline.ts';
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../support/process.ts';
import { recordAnswers } from './answers.ts';
import * as contents from './contents.ts';
import { storageFaults } from './faults.ts';
import * as jobs from './job-contents.ts';
import { compareKinds } from './kinds.ts';
import * as operations from './operations-contents.ts';
import { CURRENT, openCopy, openSession } from './session.ts';
import { writeSpool } from './spool.ts';

/** Long past, so that the test shows from its first day that it does not depend on today's date. */
const STARTS_AT = Date.parse('2020-01-01T12:00:00Z');

if (existsSync(CURRENT) && !process.argv.includes('--replace')) {
  console.error(`${CURRENT} exists. Give --replace only if no release has written that format.`);
  process.exit(2);
}

const draft = temporaryFolder();
process.on('exit', draft.remove);
const data = join(draft.path, 'data');
// A folder that the queue makes itself gets a .gitignore.
mkdirSync(data);
writeFileSync(join(data, 'admin-key'), 'the-key-of-this-fixture-only\n');
const faults = storageFaults();
const stores = ['archive', 'retired'].map((name) => ({ name, kind: 'normal' }));
const session = await openSession(data, STARTS_AT, { stores, wrapDynamoDb: faults.wrapDynamoDb });
await operations.writeStores(session, faults);
await contents.writeHistory(session);
await contents.writeTrimmedLog(session);
const keys = await contents.writeKeys(session);
const manifest = {
  keys,
  orders: await contents.writeLog(session, faults.refuseNextFill),
  reminders: await contents.writeTimers(session),
  ...(await contents.writeGroups(session)),
  sales: await writeSpool(session, join(draft.path, 'spool')),
  receiptHandle: await contents.writeSqs(session, keys.sqs),
  revokedRootKey: await operations.writeDeclarations(session),
  user: await operations.writeUser(session),
};
await contents.writeReports(session);
await jobs.writeSetAsideTimer(session, data);
// From here no job runs, so what is due stays due. What expires soonest comes last.
await jobs.writeCron(session);
await jobs.writeFailures(session);
await operations.writeRareRecords(session);
Object.assign(manifest, {
  renders: await jobs.writeLeaseTree(session),
  tenants: await jobs.writeSelection(session),
  invoices: await jobs.writeDeduplication(session, faults),
  expiredId: await jobs.writeExpiry(session),
  burst: await jobs.writeSharedTimers(session, faults),
  syncPlan: await operations.writeSyncPlan(session),
});
await operations.writeUnfinishedWork(session, faults, keys.sqs);
await jobs.writeRateLimits(session);
manifest.ticket = await operations.writeWaiter(session);
await session.stop();
const writtenAt = session.now();
// Starting again has LevelDB pack its journal. Its lock and diaries hold no data.
await (await openSession(data, writtenAt)).stop();
for (const file of ['LOCK', 'LOG', 'LOG.old']) rmSync(join(data, 'tables', file));

const { missing } = await compareKinds(draft.path);
if (missing.length > 0) throw new Error(`Nothing here wrote: ${missing.join(', ')}.`);

const reopened = await openCopy(draft.path, writtenAt, { frozen: true });
const answers = await recordAnswers(reopened, manifest.jobIds);
await reopened.stop();
writeFileSync(join(draft.path, 'manifest.json'), `${JSON.stringify({ writtenAt, ...manifest, answers })}\n`);
rmSync(CURRENT, { recursive: true, force: true });
cpSync(draft.path, CURRENT, { recursive: true });
console.log(`Wrote ${CURRENT}.`);
