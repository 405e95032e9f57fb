import middy from '@middy/core';
import type { APIGatewayProxyEventV2, Context as LambdaContext } from 'aws-lambda';
import type { Context } from '../../shared/context/context.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { GATEWAY_UNIT_BYTES } from '../../shared/monitoring/reports/prices.ts';
import { activityReporting } from '../activity-reporting.ts';
import { describeError, log } from '../logging.ts';
import { dispatch } from './dispatch.ts';
import type { Endpoint } from './endpoint.ts';
import { bodyLength, type HttpResult } from './payload.ts';
import { problemResult } from './reply.ts';
import { runRequest } from './run-request.ts';

/** Lambda never tells a function that its caller has hung up. The local gateway does, by `hangUp`. */
export type HttpContext = LambdaContext & { readonly hangUp?: AbortSignal | undefined };

export type HttpHandler = (event: APIGatewayProxyEventV2, lambdaContext: HttpContext) => Promise<HttpResult>;

/**
 * A function behind the gateway. `serve` handles a request, and must use the context that it is given. `refuse` turns
 * an error into a response.
 */
export function gatewayHandler(
  context: Context,
  serve: (event: APIGatewayProxyEventV2, context: Context) => Promise<HttpResult>,
  refuse: (error: HeadraceError) => HttpResult,
): HttpHandler {
  // Middy's own time-out is off: it leaves the work running, and its signal is shared by all requests of a process.
  return middy<APIGatewayProxyEventV2, HttpResult, Error, HttpContext>({ timeoutEarlyInMillis: 0 })
    .use(activityReporting(context))
    .after(({ event, response }) => countRequest(context, event, response ?? {}))
    .onError((request) => {
      const { error, event, context: lambdaContext } = request;
      const known = error instanceof HeadraceError ? error : undefined;
      const failure =
        known ??
        new HeadraceError(
          'internal',
          `Headrace failed. Its log has the cause, under request ${lambdaContext.awsRequestId}.`,
        );
      const facts = {
        requestId: lambdaContext.awsRequestId,
        method: event.requestContext.http.method,
        route: event.routeKey,
        code: failure.code,
      };
      if (failure.retryable && failure.retryAfterSeconds === undefined)
        log()[failure.code === 'internal' ? 'error' : 'warn']('request failed', {
          ...facts,
          fault: describeError(error),
        });
      else log().debug('request refused', facts);
      request.response = refuse(failure);
      countRequest(context, event, request.response);
    })
    .handler((event, lambdaContext) => {
      const limits = { remainingMs: lambdaContext.getRemainingTimeInMillis?.(), hangUp: lambdaContext.hangUp };
      return runRequest(context, limits, (view) => serve(event, view));
    });
}

function countRequest({ tally }: Context, event: APIGatewayProxyEventV2, result: HttpResult): void {
  const responseBytes = bodyLength(result);
  tally.add('httpRequests', Math.max(1, Math.ceil((bodyLength(event) + responseBytes) / GATEWAY_UNIT_BYTES)));
  tally.add('responseBytes', responseBytes);
}

export function apiHandler(context: Context, endpoints: readonly Endpoint[]): HttpHandler {
  return gatewayHandler(context, (event, view) => dispatch(view, endpoints, event), problemResult);
}
