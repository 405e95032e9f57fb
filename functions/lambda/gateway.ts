// Stands in for the HTTP API on LocalStack, behind a function URL, whose events have the same shape.
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import { matchPath } from '../../shared/contract/route.ts';
import { deployment } from '../../shared/model/deployment.ts';
import type { HttpResult } from '../http/payload.ts';
import { problemResult } from '../http/reply.ts';
import { dedicatedRoutes } from '../routing.ts';

const { functionPrefix } = deployment.parse(JSON.parse(process.env.HEADRACE_DEPLOYMENT ?? '{}'));
const lambda = new LambdaClient({ maxAttempts: 1 });

export async function handler(event: APIGatewayProxyEventV2): Promise<HttpResult> {
  const { method } = event.requestContext.http;
  const route = dedicatedRoutes.find((each) => each.method === method && matchPath(each, event.rawPath));
  const FunctionName = functionPrefix + (route?.function ?? 'admin');
  const request = Buffer.from(JSON.stringify(event));
  if (request.length > limits.lambdaPayloadBytes) {
    return problemResult(new HeadraceError('request_too_large', "The request exceeds Lambda's 6 MB."));
  }
  const { Payload, FunctionError } = await lambda.send(new InvokeCommand({ FunctionName, Payload: request }));
  if (FunctionError || !Payload) return problemResult(new HeadraceError('internal', `${FunctionName} failed.`));
  return JSON.parse(Payload.transformToString());
}
