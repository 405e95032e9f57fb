import type { APIGatewayProxyEventV2, APIGatewayProxyEventV2WithIAMAuthorizer } from 'aws-lambda';
import { authenticate } from '../../shared/access/authenticate.ts';
import { authorize } from '../../shared/access/authorize.ts';
import { authenticateIam } from '../../shared/access/iam.ts';
import type { Context } from '../../shared/context/context.ts';
import { forRequest, recheckAccess } from '../../shared/context/request.ts';
import { HeadraceError, invalidField } from '../../shared/contract/errors.ts';
import { namesFrame } from '../../shared/contract/frame.ts';
import { IAM_ROOT, iamPrefix } from '../../shared/contract/iam.ts';
import { matchPath, type Route } from '../../shared/contract/route.ts';
import type { Subject } from '../../shared/contract/scopes.ts';
import { validate } from '../../shared/contract/validate.ts';
import { anonymous, type Principal } from '../../shared/model/principal.ts';
import type { Call, Endpoint } from './endpoint.ts';
import type { HttpEvent, HttpResult } from './payload.ts';
import { problemResult, reply, wantsFrame } from './reply.ts';
import { readFrame, readJson } from './request-body.ts';

/** Finds the endpoint, and checks in turn who calls, whether they may, and what they sent. */
export async function dispatch(view: Context, all: readonly Endpoint[], event: HttpEvent): Promise<HttpResult> {
  const { method, sourceIp: address } = event.requestContext.http;
  const atPath = all.filter(({ route }) => pathParams(route, event));
  const endpoint = atPath.find(({ route }) => route.method === method);
  if (!endpoint && atPath.length === 0)
    throw new HeadraceError('route_not_found', 'There is no such route. GET /v1/openapi.json lists them.');
  if (!endpoint) {
    const allow = atPath.map(({ route }) => route.method).join(', ');
    return problemResult(new HeadraceError('method_not_allowed', `This path takes ${allow}.`), { allow });
  }
  const { route, operation } = endpoint;
  const context = view.request ? view : forRequest(view);
  const caller = await callerOf(context, route, event);
  const params = route.params && validate(route.params, decoded(pathParams(route, event) ?? {}), 'path');
  await authorize(context, caller, route.access, { ...(params as Subject), operation });
  const given = event.queryStringParameters ?? {};
  const [unknown] = route.query || route.access === 'anonymous' ? [] : Object.keys(given);
  if (unknown !== undefined) throw invalidField(unknown.slice(0, 80), 'unknown query parameter; this route takes none');
  const query = route.query && validate(route.query, given, 'query');
  const headers = route.headers && validate(route.headers, event.headers, 'headers');
  const isFrame = route.framed === 'body' && namesFrame(event.headers['content-type']);
  const frame = isFrame ? await readFrame(event) : undefined;
  const body = route.body && validate(route.body, frame ? frame.document : await readJson(event));
  const host = event.requestContext.domainName || 'localhost';
  const framing = { utf8Bodies: frame?.utf8Bodies, wantsFrame: wantsFrame(route, event.headers) };
  const call = { context, caller, address, host, params, query, headers, body, ...framing } as Call;
  const response = await endpoint.answer(call);
  // A read may have been slow. A change is not refused afterwards, since it has been made.
  if (method === 'GET') await recheckAccess(context);
  return reply(route, response, event.headers, event.acceptsBytes);
}

function isIamPath({ rawPath }: APIGatewayProxyEventV2): boolean {
  return rawPath.startsWith(`${IAM_ROOT}/`);
}

/**
 * An IAM path must mean here what it meant to the caller's policy. So it matches only under the route's own permission,
 * and never with an escape: decoding `%73ecret` would reach the topic `secret`, past a statement that denies it.
 */
function pathParams(route: Route, event: APIGatewayProxyEventV2): Record<string, string> | undefined {
  const { rawPath } = event;
  if (!isIamPath(event)) return matchPath(route, rawPath);
  const prefix = iamPrefix(route);
  return prefix && !rawPath.includes('%') ? matchPath({ path: prefix + route.path }, rawPath) : undefined;
}

async function callerOf(context: Context, route: Route, event: APIGatewayProxyEventV2): Promise<Principal> {
  if (route.access === 'anonymous') return anonymous;
  if (!isIamPath(event)) return authenticate(context, event.headers.authorization);
  const { authorizer } = event.requestContext as Partial<APIGatewayProxyEventV2WithIAMAuthorizer['requestContext']>;
  return authenticateIam(context, route, authorizer?.iam?.userArn);
}

function decoded(params: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => {
      try {
        return [name, decodeURIComponent(value)];
      } catch {
        throw invalidField(name, 'not valid percent-encoding');
      }
    }),
  );
}
