import { deploymentSettings } from '../../shared/model/deployment.ts';
import { listSettings } from '../../shared/monitoring/settings/list-settings.ts';
import { code, quantity, table } from './markdown.ts';

export function limitsPage(): string[] {
  const all = listSettings(deploymentSettings.parse({}));
  const tableOf = (wanted: string): string =>
    table(
      ['Name', 'Value', 'Meaning'],
      all
        .filter(({ kind }) => kind === wanted)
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
