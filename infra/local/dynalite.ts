import { createRequire } from 'node:module';
import { memoizeParser, type Parse } from './memoize-expressions.ts';
import { tableDefinition } from './tables.ts';

// dynalite's own entry point is an HTTP server that accepts any credentials and any origin, so every program and web
// page on the machine could read the queue through it. Its modules are called directly instead, which is also faster.
// They are not its public API, so the version is pinned, and a test compares these results with the server's.
const load = createRequire(import.meta.url);

interface Refusal {
  readonly statusCode?: number;
  readonly body?: { readonly __type: string; readonly message?: string; readonly Message?: string };
}
type Callback = (error: Refusal | null, output?: unknown) => void;

interface ValueIterator {
  close(): Promise<void>;
  return?(): Promise<void>;
}

export type LevelWrite = { type: 'put'; key: string; value: unknown } | { type: 'del'; key: string };

interface Level {
  readonly status: 'opening' | 'open' | 'closing' | 'closed';
  open(): Promise<void>;
  close(): Promise<void>;
  values(options: object): ValueIterator;
  put(key: string, value: unknown, done: Callback): void;
  del(key: string, done: Callback): void;
  batch(writes: LevelWrite[]): Promise<void>;
}

export interface Store {
  readonly db: Level;
  getTable(name: string, ...rest: [Callback] | [boolean, Callback]): void;
}

/** Opens dynalite's LevelDB at `path`, which LevelDB locks for as long as this process lives. */
export async function openStore(path: string, tables: readonly string[]): Promise<Store> {
  const store: Store = load('dynalite/db/index.js').create({ path });
  await store.db.open();
  // After dynalite's `close`, the store cannot be opened again. LevelDB's own waits for pending calls too.
  store.db.close = Object.getPrototypeOf(store.db).close;
  closeIterators(store);
  memoizeExpressions();
  declareTables(store, tables);
  return store;
}

/** dynalite ends each query by calling the iterator's `return`, which LevelDB's lacks: every one would stay open. */
function closeIterators({ db }: Store): void {
  const values = db.values.bind(db);
  db.values = (options) => {
    const iterator = values(options);
    iterator.return = () => iterator.close();
    return iterator;
  };
}

const memoizedParsers = new WeakSet<object>();

function memoizeExpressions(): void {
  for (const kind of ['condition', 'update']) {
    const parser: { parse: Parse } = load(`dynalite/db/${kind}Parser.js`);
    if (!memoizedParsers.has(parser)) parser.parse = memoizeParser(parser.parse);
    memoizedParsers.add(parser);
  }
}

/** Tables are declared, not stored: that saves a read on every call, and no crash can leave one half created. */
function declareTables(store: Store, names: readonly string[]): void {
  const state = { TableStatus: 'ACTIVE', ItemCount: 0, TableSizeBytes: 0 };
  const tables = new Map(names.map((name) => [name, { ...tableDefinition(name), ...state }]));
  const stored = store.getTable;
  store.getTable = (name, ...rest) => {
    const table = tables.get(name);
    if (table) (rest.at(-1) as Callback)(null, table);
    else stored(name, ...rest);
  };
}

/** One DynamoDB operation, validated as the server would, with the SDK's inputs, outputs and error names. */
export function operation<Input, Output>(store: Store, name: string): (input: Input) => Promise<Output> {
  const { checkTypes, checkValidations } = load('dynalite/validations/index.js');
  const { types, custom } = load(`dynalite/validations/${name}.js`);
  const act: (store: Store, request: unknown, callback: Callback) => void = load(`dynalite/actions/${name}.js`);
  return (input) =>
    new Promise((resolve, reject) => {
      const answer: Callback = (error, output) =>
        error ? reject(toSdkError(error)) : resolve(fromWire(output) as Output);
      try {
        const request = checkTypes(toWire(input), types);
        checkValidations(request, types, custom, store);
        act(store, request, answer);
      } catch (error) {
        answer(error as Refusal);
      }
    });
}

function toSdkError(error: Refusal): unknown {
  if (!error.body) return error;
  const { __type, message, Message } = error.body;
  const details = { name: __type.split('#')[1], $metadata: { httpStatusCode: error.statusCode } };
  return Object.assign(new Error(message ?? Message), details);
}

function toWire(value: unknown): unknown {
  if (!ArrayBuffer.isView(value)) return mapMembers(value, toWire);
  return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64');
}

/** An attribute that happens to be called B holds an object, so a string under B is always a binary value. */
function fromWire(value: unknown, name?: string): unknown {
  if (name === 'B' && typeof value === 'string') return Buffer.from(value, 'base64');
  if (name === 'BS' && Array.isArray(value)) return value.map((element) => fromWire(element, 'B'));
  return mapMembers(value, fromWire);
}

/** Copies an array or an object and leaves out what is undefined, as JSON would. */
function mapMembers(value: unknown, convert: (member: unknown, name?: string) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => convert(element));
  const copy: Record<string, unknown> = {};
  for (const name in value) {
    const member = value[name as keyof object];
    if (member !== undefined) copy[name] = convert(member, name);
  }
  return copy;
}
