import { requireGroup, requireTopic } from '../../shared/catalog/lookup.ts';
import { reportRoutes } from '../../shared/contract/reports.ts';
import { backlog, groupBacklog } from '../../shared/monitoring/reports/backlog.ts';
import { costReport } from '../../shared/monitoring/reports/cost.ts';
import { pageOf } from '../../shared/monitoring/reports/listing.ts';
import { recentProducers } from '../../shared/monitoring/reports/recent-producers.ts';
import { partitionReport, storeReport, topicReport } from '../../shared/monitoring/reports/volume.ts';
import { groupTraffic, topicTraffic } from '../../shared/monitoring/statistics/traffic.ts';
import { endpoints } from '../http/endpoint.ts';

export const reportEndpoints = endpoints(reportRoutes, {
  getBacklog: ({ context, caller, query }) => backlog(context, caller, query),
  getGroupBacklog: async ({ context, caller, params }) =>
    groupBacklog(context, caller, await requireGroup(context, params.group)),
  getTopicTraffic: async ({ context, params, query }) =>
    topicTraffic(context, await requireTopic(context, params.topic), query.step),
  getGroupTraffic: async ({ context, params, query }) =>
    groupTraffic(context, await requireGroup(context, params.group), query.step),
  listProducers: async ({ context, params, query }) => {
    const { rows, ...paging } = pageOf(
      await recentProducers(context, await requireTopic(context, params.topic)),
      query,
    );
    return { producers: rows, ...paging };
  },
  getTopicReport: ({ context, caller, query }) => topicReport(context, caller, query),
  getPartitionReport: ({ context, caller, query }) => partitionReport(context, caller, query),
  getStoreReport: ({ context }) => storeReport(context),
  getCostReport: ({ context }) => costReport(context),
});
