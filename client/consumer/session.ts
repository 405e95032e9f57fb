import type { HeadraceError } from '../../shared/contract/errors.ts';
import type { Connection } from '../http/connection.ts';
import type { TypedTopic } from '../typed/topic.ts';
import type { Changes } from '../waiting.ts';
import type { ResolvedConsumeOptions } from './options.ts';
import type { ReceiptLimit } from './receipt-limit.ts';

/** The state that the parts of one running consumer share. */
export interface ConsumerSession {
  readonly connection: Connection;
  readonly group: string;
  readonly consumer: string;
  /** New for each run, so that leaving ends this run's polls and no later one's. */
  readonly session: string;
  readonly options: ResolvedConsumeOptions;
  /** By name. */
  readonly typedTopics: ReadonlyMap<string, TypedTopic>;
  /** Notified whenever messages arrive, start, end or are dropped. */
  readonly changes: Changes;
  readonly receiptLimit: ReceiptLimit;
  report(error: HeadraceError): void;
}
