/*
 * What Headrace relies on in Lambda. docs/internals/aws.md explains the sources in brackets.
 *
 * - An event and a result are each at most 6 MB. Responses and pages of listings are cut to fit. See
 *   model/render-message.ts, storage/collection.ts. [API; gettingstarted-limits]
 * - A function is frozen once it has returned. See concurrency.ts. [lambda-runtime-environment]
 * - Idle connections are purged, and using one fails. Those idle for 50 s are not used again. See
 *   storage/aws/connections.ts. [best-practices]
 * - An asynchronous event may come twice, late or never. Leases and the minute jobs cover that. See
 *   wakeups/wake-push.ts, jobs/job-runner.ts. [invocation-async]
 * - A function's failure is a 200 with `FunctionError`. Throttling is an error of the call, so no message uses an
 *   attempt. See outbound/lambda.ts, effects/outbound-call.ts. [API]
 * - Recursive invocations are stopped. `push` never wakes itself, and a wake-up carries no trace header. See
 *   wakeups/wake-push.ts, signed-aws-call.ts. [invocation-recursion†]
 * - A function has 900 s, 4 KB of environment and 1,024 file descriptors. See manifest.ts, construct/environment.ts,
 *   storage/aws/connections.ts. [gettingstarted-limits]
 * - A JSON log line with no level counts as `INFO`, so metrics pass the filter. See metrics.ts.
 *   [monitoring-cloudwatchlogs-log-level†]
 * - Some regions have no function URLs. See docs/guides/deploying.md#before-you-deploy. [lambda-urls†]
 * - A function URL gives a body as base64 if its content type is binary. See http/request-body.ts, local/event.ts.
 *   [urls-invocation]
 *
 * The code also allows for a function that returns an empty payload, which AWS does not state.
 */

import { limits } from '../shared/contract/limits.ts';

export interface FunctionDeclaration {
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
}

const http = { memoryMb: 512, timeoutSeconds: limits.gatewaySeconds - 1 };

/** Every Lambda function. `functions/lambda/<name>.ts` is its entry point and `dist/functions/<name>/` its bundle. */
export const functions = {
  publish: http,
  pull: http,
  ack: http,
  admin: http,
  sqs: http,
  connections: http,
  push: { memoryMb: 512, timeoutSeconds: 900 },
  jobs: { memoryMb: 512, timeoutSeconds: 300 },
} as const satisfies Record<string, FunctionDeclaration>;

export type FunctionName = keyof typeof functions;

/**
 * Publishes what sources deliver, so only a deployment has it. Lambda refuses a queue whose visibility time-out is
 * shorter than the function's, and SQS's default is 30 s.
 */
export const ingestFunction = { memoryMb: 512, timeoutSeconds: 30 } as const satisfies FunctionDeclaration;
