import { deploymentSettings } from '../../shared/model/deployment.ts';
import { listSettings } from '../../shared/monitoring/settings/list-settings.ts';
import { code, quantity, table } from './markdown.ts';

/** The settings page has these, as the range or the default of a setting. */
const IN_SETTINGS = new Set([
  'limits.deduplicationWindowSeconds',
  'limits.minRetentionSeconds',
  'limits.batchWindowSeconds',
  'limits.attempts',
  'limits.priority',
  'limits.minMessagesPerSecond',
  'limits.maxMessagesPerSecond',
  'limits.tagsPerSubscription',
  'limits.inFlightPerKey',
  'defaults.deduplicationWindowSeconds',
  'defaults.dailyMessagesPerPartition',
  'defaults.lagAlertMessages',
]);

export function limitsPage(): string[] {
  const all = listSettings(deploymentSettings.parse({}));
  const tableOf = (wanted: string): string =>
    table(
      ['Name', 'Value', 'Meaning'],
      all
        .filter(({ kind, name }) => kind === wanted && !IN_SETTINGS.has(name))
        .map(({ name, value, description }) => [code(name), quantity(name, Number(value)), description]),
    );
  return [
    '# Limits',
    'No deployment can change these values. See also the ranges of [settings](settings.md), the\n' +
      '[other limits](guarantees.md#limits) and the [throughput ceilings](performance.md#ceilings-ceilings).',
    tableOf('limit'),
    '## Fixed defaults',
    tableOf('default'),
  ];
}
