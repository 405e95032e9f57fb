/*
 * What Headrace relies on in API Gateway's HTTP API. docs/internals/aws.md explains the sources in brackets.
 *
 * - In payload format 2.0, header names are lower-cased, and repeated headers and parameters are joined by commas. See
 *   http/dispatch.ts, local/event.ts. [http-api-develop-integrations-lambda]
 * - A result may be base64. See http/reply.ts. [http-api-develop-integrations-lambda]
 * - The source address is that of the TCP connection. See model/address-lists.ts. [http-api-logging-variables]
 * - The gateway waits 30 s, and allows 10 MB, 10,240 bytes of request line and headers, and 300 routes. See
 *   manifest.ts, local/gateway.ts. [limits]
 * - A full match wins over `{proxy+}`. The `$default` stage is served at the root. See construct/api.ts.
 *   [http-api-develop-routes, http-api-stages]
 * - The gateway responds to preflights itself, unless a `$default` route catches them. See construct/api.ts.
 *   [http-api-cors]
 * - Throttling returns 429, and is best effort. See construct/api.ts. [http-api-throttling]
 * - Access logs have different variables from a REST API's. See construct/api.ts. [http-api-logging-variables]
 * - In a VPC whose `execute-api` endpoint has private DNS, the default address returns 403. A custom domain works. See
 *   docs/guides/deploying.md#before-you-deploy. [The Knowledge Center's api-gateway-vpc-connections†]
 * - The `5xx` metric counts server-side errors. See construct/monitoring.ts. [http-api-metrics]
 *
 * AWS does not state these, and nothing breaks if it differs:
 * - An HTTP API percent-decodes `rawPath` and ends it at a decoded `?`, but a function URL does not. No valid path
 *   needs encoding. See https://github.com/hotsock/voker and https://github.com/middleapi/standard-server/pull/93.
 * - A gateway replaces bytes that are not UTF-8 in a text body. A local queue refuses such a body.
 */

import { Duration, Stack } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import * as gateway from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { ARecord, RecordTarget } from 'aws-cdk-lib/aws-route53';
import { ApiGatewayv2DomainProperties } from 'aws-cdk-lib/aws-route53-targets';
import { Construct } from 'constructs';
import type { FunctionName } from '../../functions/manifest.ts';
import { dedicatedRoutes } from '../../functions/routing.ts';
import { IAM_ROOT } from '../../shared/contract/iam.ts';
import { crossOriginPolicy } from '../content-security.ts';
import { acknowledgeNagRules } from './nag-exceptions.ts';
import type { DomainProps, HeadraceProps } from './props.ts';

const METHODS = crossOriginPolicy.methods;
const THROTTLE = { requestsPerSecond: 2000, burst: 1000 };
/** The CDK's ready-made formats are a REST API's, with variables that an HTTP API refuses. */
const ACCESS_LOG = AccessLogFormat.custom(
  '$context.identity.sourceIp [$context.requestTime] $context.httpMethod $context.path $context.status $context.responseLength $context.requestId',
);

export interface ApiProps extends Pick<HeadraceProps, 'apiDomain' | 'throttle' | 'accessLogs'> {
  readonly logGroup: ILogGroup;
}

/** The HTTP API. No CDN stands before it, so the address that a function is told is the caller's own. */
export class Api extends Construct {
  readonly url: string;
  /** As IAM policies name it, before the stage. */
  readonly arn: string;
  readonly httpApi: gateway.HttpApi;
  /** What the custom domain is to point at. */
  readonly domainTarget: string | undefined;

  constructor(scope: Construct, id: string, { apiDomain, throttle = THROTTLE, accessLogs, logGroup }: ApiProps) {
    super(scope, id);
    this.httpApi = new gateway.HttpApi(this, 'Http', {
      apiName: scope.node.path,
      createDefaultStage: false,
      corsPreflight: {
        allowOrigins: crossOriginPolicy.origins,
        allowMethods: METHODS.map((method) => gateway.CorsHttpMethod[method]),
        allowHeaders: crossOriginPolicy.headers,
        exposeHeaders: crossOriginPolicy.exposedHeaders,
        maxAge: Duration.hours(2),
      },
    });
    const domainName = apiDomain && this.#domain(apiDomain);
    const stage = new gateway.HttpStage(this, 'Stage', {
      httpApi: this.httpApi,
      autoDeploy: true,
      throttle: { rateLimit: throttle.requestsPerSecond, burstLimit: throttle.burst },
      domainMapping: domainName && { domainName },
      accessLogSettings: accessLogs
        ? { destination: new gateway.LogGroupLogDestination(logGroup), format: ACCESS_LOG }
        : undefined,
    });
    this.url = apiDomain ? `https://${apiDomain.name}` : this.httpApi.apiEndpoint;
    this.arn = Stack.of(this).formatArn({ service: 'execute-api', resource: this.httpApi.apiId });
    this.domainTarget = domainName?.regionalDomainName;
    acknowledgeNagRules(this.httpApi, {
      APIG4: 'Each function checks the key or token itself, against scopes in the catalog.',
    });
    if (!accessLogs)
      acknowledgeNagRules(stage, { APIG1: 'A line for each request adds to its price; accessLogs turns them on.' });
  }

  /**
   * Separate from the constructor, because the functions need the portal's sign-in settings, and the portal needs
   * `url`.
   */
  route(functions: Readonly<Record<FunctionName, IFunction>>): void {
    // Not `$default`, which would also catch the preflight requests that the gateway should answer.
    const rest = ['/{proxy+}', `${IAM_ROOT}/{proxy+}`].flatMap((path) =>
      METHODS.map((method) => ({ method, path, function: 'admin' as const })),
    );
    const iam = new HttpIamAuthorizer();
    const integrations = new Map<FunctionName, HttpLambdaIntegration>();
    for (const { method, path, function: name } of [...dedicatedRoutes, ...rest]) {
      const integration =
        integrations.get(name) ?? new HttpLambdaIntegration(name, functions[name], { scopePermissionToRoute: false });
      integrations.set(name, integration);
      const authorizer = path.startsWith(`${IAM_ROOT}/`) ? iam : undefined;
      this.httpApi.addRoutes({ path, methods: [gateway.HttpMethod[method]], integration, authorizer });
    }
  }

  #domain({ name, certificate, hostedZone }: DomainProps): gateway.DomainName {
    const domain = new gateway.DomainName(this, 'Domain', { domainName: name, certificate });
    const alias = new ApiGatewayv2DomainProperties(domain.regionalDomainName, domain.regionalHostedZoneId);
    if (hostedZone) {
      new ARecord(this, 'Alias', { zone: hostedZone, recordName: `${name}.`, target: RecordTarget.fromAlias(alias) });
    }
    return domain;
  }
}
