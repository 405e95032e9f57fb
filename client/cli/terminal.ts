import { fstatSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { describe } from '../thrown.ts';
import { sleep } from '../waiting.ts';
import { badInput, failed } from './exit-status.ts';
import { flushFile } from './files.ts';
import { terminalSafeLine, terminalSafeText } from './text.ts';

type Stream<S> = S & { readonly isTTY?: boolean; readonly fd?: number };

/** The parts of the process that a command uses. Tests replace them. */
export interface ProcessIo {
  readonly stdin: Stream<Readable>;
  readonly stdout: Stream<Writable>;
  readonly stderr: Stream<Writable>;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string;
  /** Aborts on Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

const GRACE_MS = 2000;
const PROGRESS_MS = { terminal: 100, log: 10_000 };
const CLEAR_LINE = '\r\x1b[K';

function outputFailed(error: unknown): Error {
  return failed(`The output could not be written, and may end in the middle of a line: ${describe(error)}`);
}

/** Results go to standard output. Notes, progress and questions go to standard error. */
export class Terminal {
  /** Set once whoever reads standard output has gone. */
  pipeClosed = false;
  /** Aborts a moment after Ctrl-C, when the other programs of a pipeline have had time to finish. */
  readonly overdue: AbortSignal;
  readonly #io: ProcessIo;
  #progressAtMs = performance.now();
  #progressShown = false;

  constructor(io: ProcessIo) {
    this.#io = io;
    const overdue = new AbortController();
    this.overdue = overdue.signal;
    io.signal.addEventListener('abort', () => setTimeout(() => overdue.abort(), GRACE_MS).unref());
    // A failed write is reported to its callback. Without a listener, the error event would also end the process.
    for (const stream of [io.stdout, io.stderr]) stream.on('error', () => {});
  }

  get writesToPipe(): boolean {
    const { isTTY, fd } = this.#io.stdout;
    return !isTTY && (fd === undefined || !fstatSync(fd).isFile());
  }

  /** Resolves once the system has taken all of `data`, and otherwise rejects. */
  write(data: string | Uint8Array): Promise<void> {
    this.#clearProgress();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(this.#io.signal.reason);
      if (this.overdue.aborted) return giveUp();
      this.overdue.addEventListener('abort', giveUp);
      this.#io.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
        this.overdue.removeEventListener('abort', giveUp);
        if (!error) return resolve();
        this.pipeClosed ||= error.code === 'EPIPE' || error.code === 'ECONNRESET';
        reject(outputFailed(error));
      });
    });
  }

  /** If the output is a file, waits until it is on the disk. Some file systems report a failed write only then. */
  async flush(): Promise<void> {
    const { fd } = this.#io.stdout;
    if (fd === undefined) return;
    await flushFile(fd).catch((error) => {
      throw outputFailed(error);
    });
  }

  print(text: string): Promise<void> {
    return this.write(`${terminalSafeText(text)}\n`);
  }

  note(text: string): void {
    this.#clearProgress();
    this.#io.stderr.write(`${terminalSafeText(text)}\n`);
  }

  /** One line that is redrawn on a terminal, and a line now and then in a log. */
  progress(text: string): void {
    const { stderr } = this.#io;
    if (performance.now() - this.#progressAtMs < PROGRESS_MS[stderr.isTTY ? 'terminal' : 'log']) return;
    this.#progressAtMs = performance.now();
    this.#progressShown = stderr.isTTY === true;
    stderr.write(stderr.isTTY ? CLEAR_LINE + terminalSafeLine(text) : `${terminalSafeLine(text)}\n`);
  }

  /** Throws unless the user answers yes. */
  async confirm(question: string): Promise<void> {
    const { stdin, stderr, signal } = this.#io;
    if (!stdin.isTTY) throw badInput(`${question}\nThere is no terminal to ask on, so nothing was changed. Add --yes.`);
    this.#clearProgress();
    stderr.write(`${terminalSafeText(question)} [y/N] `);
    const lines = createInterface({ input: stdin, signal });
    const { value: answer = '' } = await lines[Symbol.asyncIterator]().next();
    lines.close();
    signal.throwIfAborted();
    if (!/^y(es)?$/i.test(answer.trim())) throw failed('Nothing was changed.');
  }

  /** Waits, briefly, until all that was written has left the process. */
  async drain(): Promise<void> {
    this.#clearProgress();
    const drained = new AbortController();
    this.#io.stderr.write('', () => drained.abort());
    await sleep(GRACE_MS, drained.signal);
  }

  #clearProgress(): void {
    if (this.#progressShown) this.#io.stderr.write(CLEAR_LINE);
    this.#progressShown = false;
  }
}
