import { createCron, deleteCron, updateCron } from '../../shared/admin/crons/commands.ts';
import { cronView, requireCron } from '../../shared/admin/crons/queries.ts';
import { runCrons } from '../../shared/crons/run-crons.ts';
import { system } from '../../shared/model/principal.ts';
import { VIRTUAL_START } from '../support/memory/clock.ts';
import { MINUTE, operateShop } from '../support/operator.ts';

export const KEY = { topic: 'orders', name: 'report' };
export const EVERY_MINUTE = { cron: '* * * * *', message: { body: 'first' } };

/** A message's tick, in minutes from the start of the world. */
export const minuteOf = ({ headers }) => (Date.parse(headers['headrace-cron-time']) - VIRTUAL_START) / MINUTE;

/** A shop whose topic has the cron `report`, created at midnight. */
export async function openCronShop(cron = {}, options = {}) {
  const shop = await operateShop(options);
  const { world } = shop;
  await createCron(world.process(), system, { ...KEY, ...EVERY_MINUTE, ...cron });
  return {
    ...shop,
    fire: (context = world.process()) => runCrons(context),
    change: (changes, context = world.process()) => updateCron(context, system, { ...KEY, ...changes }),
    removeCron: (context = world.process()) => deleteCron(context, system, KEY),
    view: async () => cronView(shop.context, await requireCron(shop.context, KEY)),
    /** Minute and body of each new message. Holes are given time to be voided. */
    async received() {
      const messages = await shop.drain();
      await world.advance(2500);
      return [...messages, ...(await shop.drain())].map((message) => `${minuteOf(message)} ${message.body}`);
    },
    items: () => world.dynamodb.items('catalog').filter(({ pk }) => pk.S.startsWith('cron')),
  };
}
