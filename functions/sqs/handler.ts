import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Context } from '../../shared/context/context.ts';
import type { HeadraceError } from '../../shared/contract/errors.ts';
import { randomId } from '../../shared/lib/random.ts';
import { SqsError, toSqsError } from '../../shared/sqs/errors.ts';
import { gatewayHandler, type HttpHandler } from '../http/handler.ts';
import type { HttpResult } from '../http/payload.ts';
import { compressed } from '../http/reply.ts';
import { readJson } from '../http/request-body.ts';
import { log } from '../logging.ts';
import { acceptedDigests, cloudFrontOrigin, originalRequest } from './cloudfront-origin.ts';
import { messageActions } from './message-actions.ts';
import { queueActions } from './queue-actions.ts';
import { verifySignature } from './signature.ts';

const actions = new Map(
  Object.entries({ ...queueActions, ...messageActions }).map(([name, action]) => [`AmazonSQS.${name}`, action]),
);

const JSON_ONLY =
  'Headrace speaks the JSON protocol of SQS (a POST with X-Amz-Target), not the XML query protocol. Use an AWS SDK from November 2023 or later.';

/** Serves the SQS JSON protocol, at whatever path a client posts to. `originTokenDigests` is given behind CloudFront. */
export function sqsHandler(context: Context, originTokenDigests?: string): HttpHandler {
  const serve = async (received: APIGatewayProxyEventV2, view: Context): Promise<HttpResult> => {
    const event = originalRequest(received, acceptedDigests(originTokenDigests, context.clock.now()));
    const { headers, rawPath, requestContext } = event;
    const target = headers['x-amz-target'];
    if (target === undefined || requestContext.http.method !== 'POST') return refuseInXml();
    const signer = await verifySignature(view, event);
    const action = actions.get(target);
    if (!action)
      throw new SqsError('InvalidAction', `The action ${target.slice(0, 80)} is not valid for this endpoint.`);
    const origin = `${headers['x-forwarded-proto'] ?? 'https'}://${headers.host}`;
    const traceHeader = headers[cloudFrontOrigin.traceHeader];
    const call = { context: view, ...signer, address: requestContext.http.sourceIp, origin, traceHeader };
    return compressed(reply(context, 200, (await action(call, await readJson(event), rawPath)) ?? {}), headers);
  };
  const refuse = (error: HeadraceError): HttpResult => {
    // The 5xx alarm watches the HTTP API, which requests through CloudFront bypass. So this logs an error instead.
    if (error.code === 'unavailable') log().error('SQS request not served', { code: error.code });
    const { status, type, message, queryCode, senderFault } = toSqsError(error);
    const queryError = { 'x-amzn-query-error': `${queryCode};${senderFault ? 'Sender' : 'Receiver'}` };
    return reply(context, status, { __type: `com.amazonaws.sqs#${type}`, message }, queryError);
  };
  return gatewayHandler(context, serve, refuse);
}

function reply(context: Context, statusCode: number, body: object, more: Record<string, string> = {}): HttpResult {
  const headers = { 'content-type': 'application/x-amz-json-1.0', 'x-amzn-requestid': randomId(context.random, 20) };
  return { statusCode, headers: { ...headers, ...more }, body: JSON.stringify(body) };
}

/** The one response in XML, so that an old client can show it. */
function refuseInXml(): HttpResult {
  const { status, queryCode } = new SqsError('UnsupportedOperation', JSON_ONLY);
  const error = `<Error><Type>Sender</Type><Code>${queryCode}</Code><Message>${JSON_ONLY}</Message></Error>`;
  return {
    statusCode: status,
    headers: { 'content-type': 'text/xml', 'x-amzn-query-error': `${queryCode};Sender` },
    body: `<?xml version="1.0"?><ErrorResponse>${error}</ErrorResponse>`,
  };
}
