import { createReadStream, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { addAbortSignal, Readable } from 'node:stream';
import * as z from 'zod';
import { HeadraceError, hasCode } from '../../../shared/contract/errors.ts';
import { userTopicName } from '../../../shared/contract/fields.ts';
import { newMessage } from '../../../shared/contract/messages.ts';
import { validate } from '../../../shared/contract/validate.ts';
import { Connection } from '../../http/connection.ts';
import { nodeTransport } from '../../http/node-transport.ts';
import { sendingOptions } from '../../producer/options.ts';
import { forwardAbort, sleep } from '../../waiting.ts';
import { command } from '../command.ts';
import { badInput, reworded } from '../exit-status.ts';
import { lookForArray, splitArray } from '../publishing/array.ts';
import { LinePublisher } from '../publishing/line-publisher.ts';
import { fromUtf16, type Line, placeOf, splitLines, wholeInput } from '../publishing/lines.ts';
import { type Envelope, type InputFormat, messageOf, readsFields } from '../publishing/records.ts';
import type { Session } from '../session.ts';
import { pluralize } from '../text.ts';

const READ_BYTES = 1024 * 1024;
const ONE_ID =
  '--deduplication-id names one message; for several, use --deduplication-field, or --json with an id in each';
const { key, partition, tag, delaySeconds, deliverAt, expiresInSeconds, expiresAt, deduplicationId } = newMessage.shape;

export const envelopeFlags = z.object({
  ...{ key, partition, tag, delaySeconds, deliverAt, expiresInSeconds, expiresAt, deduplicationId },
  header: z
    .array(z.string().regex(/^[^=]+=/, 'give name=value'))
    .optional()
    .meta({ description: 'name=value.', verbatim: true }),
});

export function envelopeOf(
  flags: z.infer<typeof envelopeFlags>,
): Envelope & { deliverAt?: string; expiresAt?: string } {
  // Parsing leaves out the command's other flags.
  const { header, ...fields } = envelopeFlags.parse(flags);
  const headers = header && Object.fromEntries(header.map((pair) => pair.split(/=(.*)/s, 2)));
  const envelope = { ...fields, headers };
  validate(newMessage, { ...envelope, body: '' }, 'flags');
  return envelope;
}

const input = z.object({
  topic: userTopicName,
  file: z.string().default('-').describe('By default, standard input.'),
  message: z.string().optional().describe('Publish this text, and read nothing.'),
  ...envelopeFlags.shape,
  keyField: z
    .string()
    .min(1)
    .optional()
    .describe('Lines are JSON: take each key from this field, such as customer.id.'),
  deduplicationField: z
    .string()
    .min(1)
    .optional()
    .describe('Lines are JSON: take each deduplication id from this field, so that a file can be published again.'),
  array: z.boolean().optional().describe('The input is a JSON array: publish each item. With --no-array, each line.'),
  whole: z.boolean().default(false).describe('Publish all of the input as one message, byte for byte.'),
  binary: z.boolean().default(false).describe('Publish each line as bytes, whatever its encoding.'),
  fromLine: z.int().min(1).default(1).describe('Skip the lines, or the items of an array, before this one.'),
  rate: z.number().min(0.001).optional().describe('Publish at most this many messages a second.'),
});
type Flags = z.infer<typeof input>;

export const publish = command({
  usage: 'publish <topic> [file]',
  summary: 'Publish each line of a file or a pipe; with --json, each line is a message in JSON',
  short: { message: 'm', key: 'k', header: 'H' },
  examples: [
    'orders -m hello -k customer-7 -H source=till',
    'orders orders.jsonl --key-field customer.id',
    'orders orders.jsonl --deduplication-field id',
    'orders orders.json --array',
    'scans invoice.pdf --whole',
    'headrace read orders --json | headrace publish archive --json',
  ],
  input,
  async run(flags, session): Promise<void> {
    const { terminal, signal } = session;
    const { topic, fromLine } = flags;
    let format = inputFormatOf(flags, session);
    const connection = new Connection(session.connectOptions, nodeTransport);
    const { stream, bytes } = open(flags, session);
    const stop = new AbortController();
    // Ctrl-C reaches a whole pipeline, and what a consumer has already put in the pipe is acked: that is read first.
    forwardAbort(stream === session.io.stdin && !session.io.stdin.isTTY ? terminal.overdue : signal, stop);
    const sending = { ...sendingOptions.parse({ maxMessagesPerSecond: flags.rate }), topic };
    const publisher: LinePublisher = new LinePublisher(connection, sending, () => {
      if (publisher.failure) stop.abort();
      const share =
        bytes && 'bytesRead' in stream ? `, ${Math.floor((100 * Number(stream.bytesRead)) / bytes)}% read` : '';
      terminal.progress(`Published ${pluralize(publisher.stored, 'message')}${share}`);
    });

    const chunks = unlessCutOff(addAbortSignal(stop.signal, stream), signal);
    let nextLine = fromLine;
    let fault: unknown;
    let lastLine: Buffer | undefined;
    try {
      const { isArray, batches } = await split(chunks, format, flags.array);
      format = { ...format, isArray };
      for await (const lines of batches) {
        for (const line of lines) {
          if (line.number < fromLine) continue;
          stop.signal.throwIfAborted();
          try {
            const message = messageOf(line.bytes, format);
            if (message) {
              if (lastLine && flags.deduplicationId !== undefined) throw badInput(ONE_ID);
              lastLine = line.bytes;
              await publisher.add(line, message);
            }
          } catch (error) {
            throw error instanceof HeadraceError ? reworded(error, `${placeOf(line)}: ${error.message}`) : error;
          }
          nextLine = line.number + 1;
        }
        publisher.send();
      }
    } catch (error) {
      fault = stop.signal.aborted ? signal.reason : error;
    }
    await publisher.flush();
    const hint =
      format.form === 'text' && !format.isArray && !readsFields(format) && hintFor(flags, publisher, lastLine);
    if (hint) terminal.note(`note: ${hint}`);
    await report(publisher, { topic, nextLine, fault, unit: format.isArray ? 'item' : 'line' }, session);
  },
});

/** For input that was read as lines of text, and may have been meant as one JSON value. */
function hintFor({ array, file }: Flags, { stored }: LinePublisher, lastLine: Buffer | undefined): string | undefined {
  if (array !== undefined) return undefined;
  const last = String(lastLine).trim();
  if (stored <= 1 && last.startsWith('[') && last.endsWith(']'))
    return 'a line is one message. If it is a JSON array, add --array to publish each item.';
  if (stored > 1 && /\.json$/i.test(file) && /^([\]}]|```)$/.test(last))
    return 'each line was published as a message. For the whole file as one, use --whole; for its items, --array.';
  return undefined;
}

/** Cuts the input into what becomes messages. */
async function split(
  input: AsyncIterable<Buffer>,
  format: InputFormat,
  array: boolean | undefined,
): Promise<{ isArray?: boolean; batches: AsyncIterable<Line[]> }> {
  const { form } = format;
  if (form === 'exact') return { batches: wholeInput(input) };
  if (form === 'bytes') return { batches: splitLines(input) };
  const text = fromUtf16(input);
  const { isArray, chunks } =
    array === undefined
      ? await lookForArray(text, form === 'records' || readsFields(format) ? 'objects' : 'text')
      : { isArray: array, chunks: text };
  return { isArray, batches: isArray ? splitArray(chunks) : splitLines(chunks) };
}

/**
 * Input that ends after Ctrl-C was cut off where its writer was killed, so any text after the last newline is dropped.
 */
async function* unlessCutOff(chunks: AsyncIterable<Buffer>, signal: AbortSignal): AsyncGenerator<Buffer, void> {
  yield* chunks;
  // The end of the pipe can be noticed a turn before the signal that caused it.
  await sleep(0);
  signal.throwIfAborted();
}

function inputFormatOf(flags: Flags, session: Session): InputFormat {
  const { whole, binary, keyField, deduplicationField, message } = flags;
  const ways = {
    '--json': session.flags.json && message === undefined && !whole,
    '--whole': whole,
    '--binary': binary,
    [keyField ? '--key-field' : '--deduplication-field']: keyField ?? deduplicationField,
    '--message': message !== undefined,
  };
  const chosen = Object.entries(ways).flatMap(([name, on]) => (on ? [name] : []));
  if (chosen.length > 1) throw badInput(`Give only one of ${chosen.join(' and ')}.`);
  if (flags.array && (whole || binary || message !== undefined))
    throw badInput(`Give only one of --array and ${chosen[0]}.`);
  if (message !== undefined && flags.file !== '-') throw badInput('Give a file or --message, not both.');
  if (keyField && (flags.key ?? flags.partition) !== undefined)
    throw badInput('Give only one of --key-field, --key and --partition.');
  if (deduplicationField && flags.deduplicationId !== undefined)
    throw badInput('Give only one of --deduplication-field and --deduplication-id.');
  const form = whole || message !== undefined ? 'exact' : binary ? 'bytes' : ways['--json'] ? 'records' : 'text';
  return { form, keyField, deduplicationField, envelope: envelopeOf(flags) };
}

function open({ file, message }: Flags, { io, terminal }: Session): { stream: Readable; bytes?: number } {
  if (message !== undefined) return { stream: Readable.from([Buffer.from(message)]) };
  if (file === '-') {
    if (io.stdin.isTTY) terminal.note('Type a message on each line. Ctrl-D ends.');
    return { stream: io.stdin };
  }
  const path = resolve(io.cwd, file);
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found || found.isDirectory()) throw badInput(`There is no file "${file}". To publish that text, use --message.`);
  return { stream: createReadStream(path, { highWaterMark: READ_BYTES }), bytes: found.size };
}

async function report(
  { stored, duplicates, last, failure }: LinePublisher,
  end: { topic: string; nextLine: number; fault: unknown; unit: 'line' | 'item' },
  session: Session,
): Promise<void> {
  const { topic, unit } = end;
  const fault = failure?.error ?? end.fault;
  const nextLine = fault ? (failure?.line ?? end.nextLine) : undefined;
  const place = last?.deliverAt
    ? `, due at ${last?.deliverAt}`
    : `, partition ${last?.partition}, offset ${last?.offset}`;
  const published = stored - duplicates;
  const skipped = duplicates > 0 ? ` Left out ${pluralize(duplicates, 'duplicate')}.` : '';
  await session.show({ topic, published, duplicates: duplicates || undefined, last, nextLine }, () =>
    stored === 1 && last?.duplicate
      ? `Not stored: it is a duplicate of ${last.id} in ${topic}${place}.`
      : `Published ${pluralize(published, 'message')} to ${topic}${stored === 1 ? place : ''}.${skipped}`,
  );
  if (!fault) return;
  const doubt = failure?.error.retryable ? ' Those of the last request may be stored too.' : '';
  if (stored > 0 && !session.flags.json) {
    session.terminal.note(
      `The ${unit}s before ${unit} ${nextLine} are stored.${doubt} Continue with --from-line ${nextLine}.`,
    );
  }
  throw hasCode(fault, 'forbidden') && session.signedIn ? needsKey(fault as HeadraceError, topic) : fault;
}

function needsKey(error: HeadraceError, topic: string): HeadraceError {
  const issue = `Run "headrace keys create my-cli --scopes publish:${topic}"`;
  return reworded(error, `A sign-in cannot publish. ${issue}, and give its key as HEADRACE_KEY or --api-key.`);
}
