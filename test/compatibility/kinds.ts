import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RecoveringStore } from '../../infra/local/recovering-store.ts';
import { allTables, localTables } from '../../infra/local/tables.ts';
import { fromAttributes } from '../../shared/storage/expression.ts';
import { temporaryFolder } from '../support/process.ts';

const STORAGE = 'shared/storage';
/** The ways in which the storage code names a partition key: a collection, a prefix, a constant and a literal. */
const KIND_PATTERNS = [
  /new \w*Collection\b[^(]*\(\s*(?:[^'`()]*\? )?'([a-z-]+)'/g,
  /['`]([a-z-]{2,}#)/g,
  /const (?:INDEX|PARTITION) = '([a-z-]+)'/g,
  /\bpk: '([a-z-]+)'/g,
];
/** A store's probe is deleted by the request that wrote it, and nothing else reads it. */
const NEVER_KEPT = ['probe#'];

/** Shapes within a kind, which its key does not show. */
const SHAPES = {
  'a segment in its item': ({ kind, d }) => kind === 'segment' && d,
  'a segment in a blob': ({ kind, b, bl }) => kind === 'segment' && b && !bl,
  'a segment in a shared blob': ({ kind, bl }) => kind === 'segment' && bl,
  'a cursor with a lease tree': ({ kind, tree }) => kind === 'cursor#' && tree,
  'the tombstone of a spilled lease': (item) => item.kind === 'cursor#' && Object.keys(item).some((n) => n[0] === 'X'),
  'a lease that records starts': (item) => item.kind === 'cursor#' && `${Object.values(item)}`.includes('|started:'),
  'a cursor with a fair turn': ({ kind, turn }) => kind === 'cursor#' && turn !== undefined,
  'a timer that shares an append': ({ kind, state, shared }) => kind === 'timer#' && state === 'firing' && shared,
  'a void timer': ({ kind, indexes }) => kind === 'timer#' && indexes === '',
  'a publish record with a timer window': ({ kind, timerWindowMs }) => kind === 'publish#' && timerWindowMs,
  'a publish record with duplicates': ({ kind, duplicates }) => kind === 'publish#' && duplicates,
  'a deduplication id': ({ kind, sk, dueAt }) => kind === 'publish#' && sk === 'id' && !dueAt,
  'the deduplication id of a timer': ({ kind, dueAt }) => kind === 'publish#' && dueAt,
  'a dead letter with its error, in a blob': ({ kind, last, b }) => kind === 'dead#' && last && b,
  "a dead letter's tombstone": ({ kind, by }) => kind === 'dead#' && by,
  'a cron with a claimed tick': ({ kind, json }) => kind === 'cron' && JSON.parse(json).claimed.length > 0,
  "a job's revisits": ({ kind, json }) => kind === 'job' && JSON.parse(json).progress?.revisits,
};

/** Each kind of item that the storage code can write, as its partition key up to the first `#`. */
function kindsInCode(): Set<string> {
  const files = readdirSync(STORAGE, { recursive: true }).filter((file) => file.endsWith('.ts'));
  const source = files.map((file) => readFileSync(join(STORAGE, file), 'utf8')).join('\n');
  const kinds = KIND_PATTERNS.flatMap((pattern) => [...source.matchAll(pattern)].map(([, kind]) => kind));
  return new Set(['segment', ...kinds.filter((kind) => !NEVER_KEPT.includes(kind))]);
}

async function itemsIn(fixture: string) {
  const copy = temporaryFolder();
  cpSync(join(fixture, 'data', 'tables'), copy.path, { recursive: true });
  const tables = allTables(localTables([]));
  const store = await RecoveringStore.open(copy.path, tables);
  const items = [];
  for (const TableName of tables) {
    const { Items } = await store.operation('scan', 'read')({ TableName });
    const kindOf = ({ pk }) => (TableName.includes('-store-') ? 'segment' : /^[^#]*#?/.exec(pk)[0]);
    items.push(...Items.map(fromAttributes).map((item) => ({ ...item, kind: kindOf(item) })));
  }
  await store.close().finally(copy.remove);
  return items;
}

/** The kinds and shapes that a fixture lacks, and its kinds that `KIND_PATTERNS` failed to find in the code. */
export async function compareKinds(fixture: string) {
  const items = await itemsIn(fixture);
  const [stored, inCode] = [new Set(items.map(({ kind }) => kind)), kindsInCode()];
  return {
    missing: [
      ...[...inCode].filter((kind) => !stored.has(kind)),
      ...Object.keys(SHAPES).filter((shape) => !items.some(SHAPES[shape])),
    ],
    unknown: [...stored].filter((kind) => !inCode.has(kind)),
  };
}
