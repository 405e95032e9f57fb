import * as z from 'zod';
import { type Cron, type CronMessage, cronRoutes, newCron } from '../../../shared/contract/crons.ts';
import { command } from '../command.ts';
import { badInput } from '../exit-status.ts';
import { routeCommand } from '../route-command.ts';
import { envelopeFlags, envelopeOf } from './publish.ts';

const { params } = cronRoutes.getCron;
const settingFlags = newCron.omit({ name: true, message: true }).extend({
  message: z.string().describe("The message's body."),
  ...envelopeFlags.pick({ key: true, tag: true, header: true }).shape,
  expiresInSeconds: newCron.shape.message.shape.expiresInSeconds,
});
const short = { message: 'm', key: 'k', header: 'H' };

/** `base`, with the parts that the flags give. */
function messageOf(flags: Partial<z.infer<typeof settingFlags>>, base: CronMessage = {}): CronMessage {
  const { key = base.key, tag = base.tag, headers = base.headers } = envelopeOf(flags);
  const content = flags.message === undefined ? {} : { body: flags.message, bodyBase64: undefined };
  return { ...base, ...content, key, tag, headers, expiresInSeconds: flags.expiresInSeconds ?? base.expiresInSeconds };
}

function saved(verb: string, { name, nextRuns: [next] }: Cron): string {
  return `${verb} cron ${name}. ${next ? `It next runs at ${next}.` : 'It is paused.'}`;
}

function stateOf({ paused, failure }: Cron): string {
  return failure ? `failing: ${failure.detail}` : paused ? 'paused' : 'active';
}

export const cronCommands = [
  command({
    usage: 'crons create <topic> <name> <cron>',
    summary: cronRoutes.createCron.summary,
    operations: ['createCron'],
    short,
    examples: ["reports daily '30 9 * * MON-FRI' --time-zone Europe/Berlin -m send", 'jobs tidy @hourly -m tidy'],
    input: params.extend(settingFlags.shape),
    async run(flags, session): Promise<void> {
      const { topic, name, cron, timeZone, paused } = flags;
      const request = { topic, name, cron, timeZone, paused, message: messageOf(flags) };
      const created = await session.admin.createCron(request, { signal: session.signal });
      await session.show(created, () => saved('Created', created));
    },
  }),
  routeCommand('listCrons', {
    usage: 'crons list <topic>',
    examples: ['reports'],
    rows: {
      list: 'crons',
      columns: [
        'name',
        'cron',
        'timeZone',
        ['nextRun', ({ nextRuns }) => nextRuns[0]],
        ['lastRun', ({ lastRun }) => lastRun?.tick],
        ['state', stateOf],
      ],
    },
  }),
  routeCommand('getCron', { usage: 'crons describe <topic> <name>', examples: ['reports daily'] }),
  command({
    usage: 'crons update <topic> <name>',
    summary: "Change a cron's schedule or message",
    operations: ['updateCron'],
    short,
    examples: ["reports daily --cron '0 8 * * *'", 'reports daily -m resend'],
    input: params.extend(settingFlags.partial().shape),
    async run({ topic, name, cron, timeZone, paused, ...flags }, session): Promise<void> {
      const { admin, signal } = session;
      const current = Object.keys(flags).length > 0 ? await admin.getCron({ topic, name }, { signal }) : undefined;
      const changes = { cron, timeZone, paused, message: current && messageOf(flags, current.message) };
      if (Object.values(changes).every((value) => value === undefined))
        throw badInput('Give a setting to change. --help lists them.');
      const updated = await admin.updateCron({ topic, name, ...changes }, { signal });
      await session.show(updated, () => saved('Updated', updated));
    },
  }),
  ...(['pause', 'resume'] as const).map((verb) =>
    command({
      usage: `crons ${verb} <topic> <name>`,
      summary: verb === 'pause' ? 'Stop a cron until it is resumed' : 'Start a paused cron again, from its next tick',
      operations: ['updateCron'],
      examples: ['reports daily'],
      input: params,
      async run(input, session): Promise<void> {
        const cron = await session.admin.updateCron({ ...input, paused: verb === 'pause' }, { signal: session.signal });
        await session.show(cron, () => (cron.paused ? `Paused cron ${cron.name}.` : saved('Resumed', cron)));
      },
    }),
  ),
  routeCommand('runCron', {
    usage: 'crons run <topic> <name>',
    examples: ['reports daily'],
    say: ({ id }) => `Published ${id}.`,
  }),
  routeCommand('deleteCron', {
    usage: 'crons delete <topic> <name>',
    examples: ['reports daily'],
    confirm: ({ topic, name }) => `Delete the cron ${name} of ${topic}?`,
    say: (_, { name }) => `Deleted cron ${name}.`,
  }),
  routeCommand('previewCron', {
    usage: 'crons preview <cron>',
    examples: ["'0 0 L * *' --time-zone Asia/Kolkata --count 12"],
    say: ({ nextRuns }) => nextRuns.join('\n'),
  }),
];
