import { deployedContext } from '../deployed-context.ts';
import { jobsHandler } from '../jobs/handler.ts';
import { withAlertChannels } from '../outbound/deployed.ts';

export const handler = jobsHandler(withAlertChannels(deployedContext()));
