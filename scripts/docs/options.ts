import { readFileSync } from 'node:fs';
import { code, table } from './markdown.ts';

/** Each section's interfaces, as `<file>#<name>`. */
const SECTIONS = {
  '`connect`': ['client/http/connection.ts#ConnectOptions'],
  '`connectAws`': ['client/aws.ts#ConnectAwsOptions', 'client/aws-signer.ts#AwsSignerOptions'],
  '`producer`': ['client/producer/options.ts#SendingOptions', 'client/producer/producer.ts#ProducerOptions'],
  '`bufferedProducer`': ['client/producer/buffered-options.ts#BufferedProducerOptions'],
  '`spool`': ['client/producer/buffered-options.ts#SpoolOptions'],
  '`consume`': ['client/consumer/options.ts#ConsumeOptions'],
  '`read`': ['client/reader.ts#ReadOptions'],
  '`webhookReceiver`': ['client/webhook/verify.ts#WebhookOptions', 'client/webhook/receiver.ts#WebhookReceiverOptions'],
  '`startTestQueue`': ['client/testing.ts#TestQueueOptions'],
  'CDK props': ['infra/construct/props.ts#HeadraceProps'],
  '`oidc`': ['infra/construct/props.ts#OidcProps'],
  'Custom domains': ['infra/construct/props.ts#DomainProps'],
  'Function sizes': ['infra/construct/props.ts#FunctionSize'],
  'Queue sources': ['SourceOptions', 'QueueSourceOptions', 'IngestQueueOptions'].map(
    (name) => `infra/construct/sources/options.ts#${name}`,
  ),
  'Stream sources': ['infra/construct/sources/options.ts#StreamSourceOptions'],
};

export function optionsPage(): string[] {
  return [
    '# Options of the SDK and the CDK',
    'Your editor shows the same text. `connectAws` also takes the options of `connect`, except `key` and `signer`.\n' +
      '`bufferedProducer` also takes those of `producer`, except `retries`.',
    ...Object.entries(SECTIONS).flatMap(([heading, interfaces]) => [
      `## ${heading}`,
      table(['Name', 'Default', 'Meaning'], interfaces.flatMap(membersOf)),
    ]),
  ];
}

/** Reads an interface's members and their doc comments from its source, which relies on the formatter's layout. */
function membersOf(place: string): string[][] {
  const [file = '', name] = place.split('#');
  const body = new RegExp(`^export interface ${name}\\b[^]*?^}`, 'm').exec(readFileSync(file, 'utf8'))?.[0];
  if (!body) throw new Error(`${file} has no interface ${name}. Update scripts/docs/options.ts.`);
  return [...body.matchAll(/^(?: {2}\/\*\*([\s\S]*?)\*\/\n)? {2}readonly (\w+)(\??)/gm)].map(
    ([, comment = '', member = '', optional]) => {
      const [meaning = '', fallback = optional ? '' : 'required'] = comment.replace(/\n +\*?/g, '').split('@default');
      return [code(member), fallback.trim(), meaning.trim()];
    },
  );
}
