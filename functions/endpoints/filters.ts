import { requireTopic } from '../../shared/catalog/lookup.ts';
import { filterRoutes } from '../../shared/contract/filters.ts';
import { tryFilter } from '../../shared/search/try-filter.ts';
import { endpoints } from '../http/endpoint.ts';

export const filterEndpoints = endpoints(filterRoutes, {
  tryFilter: async ({ context, params, body }) => tryFilter(context, await requireTopic(context, params.topic), body),
});
