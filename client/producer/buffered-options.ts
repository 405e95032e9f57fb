import * as z from 'zod';
import { name } from '../../shared/contract/fields.ts';
import { functionOption } from '../options.ts';
import type { Topic } from '../typed/topic.ts';
import type { ProducerReport } from './buffer.ts';
import { type SendingOptions, sendingOptions } from './options.ts';

export interface SpoolOptions {
  /** A folder on a local disk. It is made if it is missing. */
  readonly path: string;
  /**
   * Tells spools in one folder apart. One producer owns a name at a time.
   * @default 'headrace'
   */
  readonly name?: string;
  /**
   * An accepted message always survives the death of the process. This says what a power cut can take: nothing
   * (`always`), about the last second (`interval`), or whatever the system had not written (`never`).
   * @default 'interval'
   */
  readonly fsync?: 'always' | 'interval' | 'never';
}

export interface BufferedProducerOptions<To extends Topic = string> extends SendingOptions<To> {
  /** Keep messages on disk, where they outlast the process, instead of in memory. Node only. */
  readonly spool?: SpoolOptions;
  /**
   * The most messages that the buffer holds.
   * @default 100,000 in memory, and no limit in a spool
   */
  readonly maxMessages?: number;
  /**
   * The most bytes that the buffer holds.
   * @default 256 MiB in memory, and 4 GiB in a spool
   */
  readonly maxBytes?: number;
  /**
   * Whether `enqueue` fails with `limit_reached` or waits for room when the buffer is full.
   * @default 'refuse'
   */
  readonly whenFull?: 'refuse' | 'wait';
  /** Called with what goes wrong after `enqueue` has returned. By default it is logged. */
  readonly onReport?: (report: ProducerReport) => void;
}

const MIB = 1024 * 1024;

const spoolOptions = z.strictObject({
  path: z.string().min(1),
  name: name.default('headrace'),
  fsync: z.enum(['always', 'interval', 'never']).default('interval'),
});

export const bufferedOptions = sendingOptions
  .extend({
    spool: spoolOptions.optional(),
    maxMessages: z.int().min(1).optional(),
    maxBytes: z.int().min(1024).optional(),
    whenFull: z.enum(['refuse', 'wait']).default('refuse'),
    onReport: functionOption<(report: ProducerReport) => void>().optional(),
  })
  .transform((options) => ({
    ...options,
    maxMessages: options.maxMessages ?? (options.spool ? Number.POSITIVE_INFINITY : 100_000),
    maxBytes: options.maxBytes ?? (options.spool ? 4096 * MIB : 256 * MIB),
  }));
export type ResolvedBufferOptions = z.output<typeof bufferedOptions>;

export type SpoolSettings = z.output<typeof spoolOptions> & Pick<ResolvedBufferOptions, 'maxMessages' | 'maxBytes'>;
