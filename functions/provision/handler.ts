import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { declareCron, undeclareCron } from '../../shared/admin/declarations/crons.ts';
import { declareGroup, declareSubscription, declareTopic, undeclare } from '../../shared/admin/declarations/declare.ts';
import { declareKey, revokeDeclaredKey } from '../../shared/admin/declarations/keys.ts';
import { declareSource, undeclareSource } from '../../shared/admin/declarations/sources.ts';
import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { recordNewDeployment } from '../../shared/admin/new-deployment.ts';
import type { Context } from '../../shared/context/context.ts';
import { type DeclarationProperties, declarationSchemas as schemas } from '../../shared/contract/declarations.ts';
import { validate } from '../../shared/contract/validate.ts';
import { describeError, log } from '../logging.ts';
import { newOriginToken } from '../sqs/cloudfront-origin.ts';

/** CloudFormation takes a response of at most 4 KB. */
const REASON_CHARACTERS = 500;
const ANSWER_TIMEOUT_MS = 10_000;

export type ProvisionEvent = CloudFormationCustomResourceEvent<DeclarationProperties>;
type ReadSecret = (arn: string) => Promise<string>;

/**
 * Applies one custom resource to the catalog, and reports the result to CloudFormation. Every step is idempotent, so if
 * the report cannot be sent, the invocation fails and Lambda retries it.
 */
export function provisionHandler(context: Context, readSecret: ReadSecret): (event: ProvisionEvent) => Promise<void> {
  return async (event) => {
    const { StackId, RequestId, LogicalResourceId } = event;
    const earlierId = event.RequestType === 'Create' ? 'not-created' : event.PhysicalResourceId;
    const outcome = await provision(context, readSecret, event).then(
      (PhysicalResourceId) => ({ Status: 'SUCCESS', PhysicalResourceId, ...attributes(event) }),
      (error: Error) => {
        log().warn('provisioning failed', { resource: LogicalResourceId, fault: describeError(error) });
        return { Status: 'FAILED', PhysicalResourceId: earlierId, Reason: error.message.slice(0, REASON_CHARACTERS) };
      },
    );
    // As bytes, because the address is signed for a request with no content type.
    const body = Buffer.from(JSON.stringify({ ...outcome, StackId, RequestId, LogicalResourceId }));
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const response = await fetch(event.ResponseURL, { method: 'PUT', body, signal });
    if (!response.ok) throw new Error(`CloudFormation refused the answer with ${response.status}.`);
  };
}

/** What the template may read of a resource. CloudFormation alone keeps it, and asks again only if the properties change. */
function attributes({ RequestType, ResourceProperties }: ProvisionEvent): object {
  return ResourceProperties.Kind === 'doorToken' && RequestType !== 'Delete'
    ? { NoEcho: true, Data: newOriginToken() }
    : {};
}

/** Returns the resource's physical id. When that changes, CloudFormation deletes the earlier one afterwards. */
async function provision(context: Context, readSecret: ReadSecret, event: ProvisionEvent): Promise<string> {
  const { Kind, Json, Related } = event.ResourceProperties;
  const holder = `${event.StackId}/${event.LogicalResourceId}`;
  if (event.RequestType === 'Delete') {
    const id = event.PhysicalResourceId;
    if (Kind === 'key') await revokeDeclaredKey(context, id);
    else if (Kind === 'cron') await undeclareCron(context, holder, id);
    else if (Kind === 'source') await undeclareSource(context, holder, id);
    else await undeclare(context, holder, id);
    return id;
  }
  const old = event.RequestType === 'Update' ? event.OldResourceProperties : undefined;
  // Only the other side has changed, and its own resource sees to that. Declaring a topic again would reset its grants.
  if (event.RequestType === 'Update' && old?.Json === Json && old.Related !== Related) return event.PhysicalResourceId;
  const related = { current: JSON.parse(Related ?? '{}'), previous: JSON.parse(old?.Related ?? '{}') };
  const given: unknown = JSON.parse(Json);
  switch (Kind) {
    case 'topic':
      return declareTopic(context, holder, validate(schemas.topic, given), related);
    case 'group':
      return declareGroup(context, holder, validate(schemas.group, given));
    case 'subscription':
      return declareSubscription(context, holder, validate(schemas.subscription, given), related.current);
    case 'cron':
      return declareCron(context, holder, validate(schemas.cron, given));
    case 'source':
      return declareSource(context, holder, validate(schemas.source, given));
    case 'key': {
      const key = validate(schemas.key, given);
      return declareKey(context, await readSecret(key.secretArn), key);
    }
    case 'rootKey':
      await installRootKey(context, await readSecret(validate(schemas.rootKey, given).secretArn));
      // This resource is created with the deployment.
      if (event.RequestType === 'Create') await recordNewDeployment(context);
      return 'root-key';
    case 'doorToken':
      return 'door-token';
  }
}
