import { createCron, deleteCron, updateCron } from '../../shared/admin/crons/commands.ts';
import { cronView, listCrons, previewRuns, requireCron } from '../../shared/admin/crons/queries.ts';
import { cronRoutes } from '../../shared/contract/crons.ts';
import { publishNow } from '../../shared/crons/publish-tick.ts';
import { endpoints } from '../http/endpoint.ts';

export const cronEndpoints = endpoints(cronRoutes, {
  createCron: async ({ context, caller, params, body }) =>
    cronView(context, await createCron(context, caller, { ...body, ...params })),
  listCrons: ({ context, caller, params, query }) => listCrons(context, caller, params.topic, query),
  getCron: async ({ context, params }) => cronView(context, await requireCron(context, params)),
  updateCron: async ({ context, caller, params, body }) =>
    cronView(context, await updateCron(context, caller, { ...body, ...params })),
  deleteCron: ({ context, caller, params }) => deleteCron(context, caller, params),
  runCron: async ({ context, params, headers }) =>
    publishNow(context, await requireCron(context, params), headers['idempotency-key']),
  previewCron: async ({ context, query }) => ({ nextRuns: previewRuns(context, query) }),
});
