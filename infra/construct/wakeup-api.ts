/*
 * What Headrace relies on in API Gateway's WebSocket API. docs/internals/aws.md explains the sources in brackets.
 *
 * - The gateway closes a connection after 10 idle minutes, and after two hours. `$disconnect` is best effort. See
 *   wakeups/connections.ts, local/websocket-api.ts. [limits, apigateway-websocket-api-route-keys-connect-disconnect†]
 * - A post to a connection that has ended, or whose `$connect` has not returned, is a 410. See wakeups/waiters.ts,
 *   deployed-context.ts. [The Knowledge Center's 410-gone-api-gateway†]
 */

import { Stack } from 'aws-cdk-lib';
import { WebSocketApi, WebSocketStage } from 'aws-cdk-lib/aws-apigatewayv2';
import { WebSocketLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { acknowledgeNagRules } from './nag-exceptions.ts';

const STAGE = 'wakeups';

/** The WebSocket API that idle consumers wait on. With no connections it costs nothing. */
export class WakeupApi extends Construct {
  readonly origin: string;
  readonly url: string;
  /** What a function must be allowed, to post to a connection. */
  readonly postArn: string;
  readonly #api: WebSocketApi;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    const stack = Stack.of(this);
    this.#api = new WebSocketApi(this, 'WebSocket', { apiName: `${scope.node.path} wake-ups` });
    const stage = new WebSocketStage(this, 'Stage', { webSocketApi: this.#api, stageName: STAGE, autoDeploy: true });
    this.origin = this.#api.apiEndpoint;
    this.url = `${this.origin}/${STAGE}`;
    const resourceName = `${STAGE}/POST/@connections/*`;
    this.postArn = stack.formatArn({ service: 'execute-api', resource: this.#api.apiId, resourceName });
    acknowledgeNagRules(this.#api, { APIG4: 'The function checks a ticket, which the HTTP API issued.' });
    acknowledgeNagRules(stage, { APIG1: 'Its connections carry only hints to pull, and the pulls can be logged.' });
  }

  /** Separate from the constructor, because the functions need `url`. Clients send nothing, so there is no other route. */
  route(connections: IFunction): void {
    for (const route of ['connect', 'disconnect'])
      this.#api.addRoute(`$${route}`, { integration: new WebSocketLambdaIntegration(route, connections) });
  }
}
