const TIME_UNITS = { day: 86_400, hour: 3600, minute: 60 };
const SIZE_UNITS = { GB: 1e9, MiB: 1024 * 1024, KiB: 1024 };

export function code(text: string): string {
  return `\`${text}\``;
}

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(line)].join('\n');
}

/** A number in the largest whole unit that suits the name of its field: `retentionSeconds` of 604800 is "7 days". */
export function quantity(name: string, value: number): string {
  const isTime = /seconds$/i.test(name);
  const isSize = /bytes$/i.test(name);
  const units = isTime ? TIME_UNITS : isSize ? SIZE_UNITS : {};
  const [unit, size] = Object.entries<number>(units).find(([, size]) => value >= size && value % size === 0) ?? [
    isTime ? 'second' : 'byte',
    1,
  ];
  const count = (value / size).toLocaleString('en-US');
  if (value === 0 || !(isTime || isSize)) return count;
  return `${count} ${unit}${count === '1' || unit in SIZE_UNITS ? '' : 's'}`;
}
