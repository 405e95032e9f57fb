import { type Command, Option } from 'commander';
import type * as z from 'zod';
import { HeadraceError } from '../../shared/contract/errors.ts';
import type { Operation } from '../../shared/contract/routes.ts';
import { validate } from '../../shared/contract/validate.ts';
import { reworded } from './exit-status.ts';
import { type Field, fieldsOf, parseField } from './fields.ts';
import type { Session } from './session.ts';
import { kebabCase } from './text.ts';

export type Input = Record<string, unknown>;

export interface CommandHelp {
  /** The command's words, and the fields that it takes as arguments: `topic create <name>`. The rest are flags. */
  readonly usage: string;
  /** What follows the command's words. */
  readonly examples: readonly string[];
  /** Letters for flags, by field. */
  readonly short?: Readonly<Record<string, string>>;
  /** Whether its last word may be left out. */
  readonly isDefault?: boolean;
}

export interface CommandDefinition extends CommandHelp {
  readonly summary: string;
  readonly fields: readonly Field[];
  /** The admin operations that it gives access to. */
  readonly operations?: readonly Operation[];
  run(input: Input, session: Session): Promise<void>;
}

/** A command whose arguments and flags are the fields of `input`. */
export function command<Schema extends z.ZodObject>({
  input,
  run,
  ...rest
}: Omit<CommandDefinition, 'fields' | 'run'> & {
  readonly input: Schema;
  run(input: z.output<Schema>, session: Session): Promise<void>;
}): CommandDefinition {
  return { ...rest, fields: fieldsOf(input), run: (given, session) => run(validate(input, given, 'flags'), session) };
}

export function wordsOf({ usage }: CommandHelp): string[] {
  return usage.split(' ').filter((word) => /^[a-z]/.test(word));
}

/** Gives `leaf` the definition's arguments, flags, help and action. */
export function registerCommand(leaf: Command, definition: CommandDefinition, session: () => Session): void {
  const { usage, summary, examples, short = {}, fields } = definition;
  const places = usage.split(' ').filter((word) => /^[<[]/.test(word));
  const named = places.map((place) => place.slice(1, -1));
  const input: Input = {};
  const labels = new Map<string, string>();
  for (const field of fields) {
    const place = places[named.indexOf(field.path)];
    const label = place ?? `--${kebabCase(field.path)}`;
    labels.set(field.path, label);
    const take = (text: string): void => assign(input, field, parseField(field, text, label));
    if (!place)
      addFlag(leaf, field, short[field.path], (value) =>
        typeof value === 'string' ? take(value) : assign(input, field, value),
      );
  }
  for (const [at, place] of places.entries())
    leaf.argument(place, fields.find(({ path }) => path === named[at])?.description);
  const lines = examples.map((example) =>
    `  ${example.includes('headrace ') ? example : `headrace ${wordsOf(definition).join(' ')} ${example}`}`.trimEnd(),
  );
  leaf.description(summary).addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
  leaf.action(async () => {
    try {
      for (const field of fields) {
        const text = leaf.args[named.indexOf(field.path)];
        if (text !== undefined) assign(input, field, parseField(field, text, `<${field.path}>`));
      }
      await definition.run(input, session());
    } catch (error) {
      throw error instanceof HeadraceError ? withFlagNames(error, labels) : error;
    }
  });
}

/** Rewrites the field names in an API error as the command's arguments and flags. */
function withFlagNames(error: HeadraceError, labels: ReadonlyMap<string, string>): HeadraceError {
  const relabel = (whole: string, field: string): string => labels.get(field) ?? whole;
  if (error.field) return reworded(error, error.message.replace(/(?<=^|; )([\w.]+)(?:\[\d+\])?(?=: )/g, relabel));
  // An error about several fields has no `field`, and names them after the word "give".
  const [, rule] = /^(?:body|query|flags): .*?(\bgive .*)$/.exec(error.message) ?? [];
  return rule ? reworded(error, rule.replace(/\b([a-z]\w*)(?:: true)?/g, relabel)) : error;
}

function addFlag(
  leaf: Command,
  field: Field,
  letter: string | undefined,
  take: (value: string | boolean | null) => void,
): void {
  const { kind, words, list, nullable, required, fallback } = field;
  const name = kebabCase(field.path);
  const add = (flags: string, help: string, value?: boolean | null): Option => {
    const option = new Option(flags, help);
    leaf.addOption(option).on(`option:${option.name()}`, (text: string) => take(value === undefined ? text : value));
    return option;
  };
  if (kind === 'object') {
    if (nullable) add(`--no-${name}`, `Remove every --${name}-* setting.`, null);
    return;
  }
  const help = [
    field.description
      .replace(/\bnull\b/g, '"none"')
      .replace(/`?\b[a-z]+(?:[A-Z][a-z]+)+\b`?/g, (other) => `--${kebabCase(other.replaceAll('`', ''))}`),
    list && (field.verbatim ? 'Repeatable.' : 'Repeatable, or with commas.'),
    nullable && !field.description.includes('null') && '"none" clears it.',
    fallback !== undefined && kind !== 'boolean' && String(fallback) && `Default: ${fallback}.`,
    required && kind !== 'boolean' && 'Required.',
  ]
    .filter(Boolean)
    .join(' ');
  const flag = `${letter ? `-${letter}, ` : ''}--${name}`;
  if (kind !== 'boolean') {
    const unit = /seconds$/i.test(name)
      ? 'duration'
      : /bytes$/i.test(name)
        ? 'size'
        : kind === 'json'
          ? 'json|file'
          : kind;
    const forms = kind === 'text' && words.length > 0 ? words : [...words, unit];
    add(`${flag} <${forms.join('|')}>`, help).makeOptionMandatory(required);
  } else if (fallback === true) add(`--no-${name}`, help, false);
  else {
    const isSetting = fallback === undefined && /^(create|update)$/.test(leaf.name());
    add(flag, isSetting ? `${help} Or --no-${name}.`.trim() : help, true);
    add(`--no-${name}`, '', false).hideHelp();
  }
}

function assign(input: Input, { path, list }: Field, value: unknown): void {
  const [first = '', second] = path.split('.');
  if (second) input[first] ??= {};
  const holder = second ? (input[first] as Input) : input;
  const earlier = holder[second ?? first];
  holder[second ?? first] = list && Array.isArray(earlier) && Array.isArray(value) ? [...earlier, ...value] : value;
}
