import { deployedContext } from '../deployed-context.ts';
import { withPushTargets } from '../outbound/deployed.ts';
import { pushHandler } from '../push.ts';

export const handler = pushHandler(withPushTargets(deployedContext()));
