export type { HeadraceAttributes } from './construct/attached-headrace.ts';
export type { CronProps } from './construct/cron.ts';
export {
  HeadraceGroup,
  type HeadraceGroupProps,
  HeadraceTopic,
  type HeadraceTopicProps,
  type SubscriptionProps,
} from './construct/declarations.ts';
export { HeadraceDocument, type HeadraceDocumentProps } from './construct/document.ts';
export type { GrantOptions } from './construct/grants.ts';
export { Headrace } from './construct/headrace.ts';
export type { HeadraceBase } from './construct/headrace-base.ts';
export type { ClaimRule, DomainProps, FunctionSize, HeadraceProps, OidcProps } from './construct/props.ts';
export type {
  IngestQueueOptions,
  QueueSourceOptions,
  SnsSourceOptions,
  SourceOptions,
  StreamSourceOptions,
} from './construct/sources/options.ts';
export type { HeadraceSource } from './construct/sources/source.ts';
export { HeadraceStack, type HeadraceStackProps } from './construct/stack.ts';
