/*
 * What Headrace relies on in IAM. docs/internals/aws.md explains the sources in brackets.
 *
 * - A route with the IAM authorizer runs only for a request that is signed with SigV4, by a caller with `execute-api`
 *   permission for it. See construct/api.ts, access/iam.ts. [http-api-access-control-iam†]
 * - An HTTP API has no resource policy, so a grant goes on the caller, in the API's account. See
 *   construct/headrace-base.ts. [http-api-access-control-iam†]
 * - The resource is `<api>/<stage>/<method>/<path>`, with the request's own path and not the route's pattern. See
 *   construct/iam-resources.ts. [api-gateway-control-access-using-iam-policies-to-invoke-api]
 * - A `*` in a resource matches slashes too. See contract/iam.ts. [reference_policies_elements_resource†]
 * - On such a route, the gateway knows the caller's `userArn`. See access/iam.ts. [http-api-logging-variables]
 */

import { IAM_ROOT, iamPrefix } from '../../shared/contract/iam.ts';
import type { Route } from '../../shared/contract/route.ts';
import { routes } from '../../shared/contract/routes.ts';
import { scopesFor } from '../../shared/contract/scopes.ts';

const SUBJECT_PATH = /^\/v1\/(topics|groups)\/(?=\{)/;

/**
 * What `execute-api:Invoke` must allow for a role to do what a key with this scope may, such as
 * `<apiArn>/$default/POST/iam/consume/v1/groups/billing/*`. A `*` matches slashes too, so it only ever comes last.
 */
export function iamResources(apiArn: string, scope: string): string[] {
  const requests = Object.values<Route>(routes).flatMap((route) => {
    const path = allowedPath(route, scope);
    return path ? `${apiArn}/$default/${route.method}${path}` : [];
  });
  return [...new Set(requests)];
}

function allowedPath(route: Route, scope: string): string | undefined {
  const prefix = iamPrefix(route);
  if (!prefix) return undefined;
  if (scope === 'admin') return `${IAM_ROOT}/*`;
  if (route.access === 'authenticated') return `${prefix}/*`;
  const name = scope.slice(scope.indexOf(':') + 1);
  if (!scopesFor(route.access, { topic: name, group: name }).includes(scope)) return undefined;
  if (scope === 'monitor') return `${prefix}/*`;
  const [collection] = SUBJECT_PATH.exec(route.path) ?? [];
  if (!collection) throw new Error(`${route.path} must start with its topic or group, or no policy can name it.`);
  return `${prefix}${collection}${name}${route.path.includes('}/') ? '/*' : ''}`;
}
