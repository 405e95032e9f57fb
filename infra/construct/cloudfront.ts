/*
 * What Headrace relies on in CloudFront. docs/internals/aws.md explains the sources in brackets.
 *
 * - A viewer-request function sees `Authorization`, `Host` and the caller's address, and can add a header. It does not
 *   see the body, `Connection` or `Expect`. See construct/sqs-endpoint.ts. [edge-functions-restrictions,
 *   functions-event-structure]
 * - `AllViewerExceptHostHeader` forwards the other headers and the query. See construct/sqs-endpoint.ts.
 *   [using-managed-origin-request-policies]
 * - An origin's custom header overwrites the viewer's. See sqs/cloudfront-origin.ts. [add-origin-custom-headers]
 * - An origin may take 60 s, and a POST that times out is not sent again. See construct/sqs-endpoint.ts.
 *   [distribution-web-values-specify, RequestAndResponseBehaviorCustomOrigin]
 * - `CachingDisabled` still caches 404, 414 and 500 to 504, unless their time is set to 0. See
 *   construct/sqs-endpoint.ts. [using-managed-cache-policies, HTTPStatusCodes]
 * - `no-cache` files are revalidated after 1 s, so an upgrade needs no invalidation. See construct/portal.ts.
 *   [Expiration, using-managed-cache-policies]
 * - Origin access control needs only `s3:GetObject`, and S3's 403 can be replaced by `index.html`. See
 *   construct/portal.ts. [private-content-restricting-access-to-s3, GeneratingCustomErrorResponses]
 * - A content security policy is at most 1,783 characters. See construct/portal.ts.
 *   [understanding-response-headers-policies]
 * - A certificate must be in us-east-1. CloudFront's own allows TLS 1.0. See construct/portal.ts.
 *   [cnames-and-https-requirements, distribution-web-values-specify]
 */

import { Names, Stack } from 'aws-cdk-lib';
import type { IDistribution } from 'aws-cdk-lib/aws-cloudfront';
import { AaaaRecord, ARecord, RecordTarget } from 'aws-cdk-lib/aws-route53';
import { CloudFrontTarget } from 'aws-cdk-lib/aws-route53-targets';
import type { Construct } from 'constructs';
import type { DomainProps } from './props.ts';

/** CloudFront's names are shared by all regions of an account, and have at most 64 characters. */
export function globalName(scope: Construct): string {
  return `${Names.uniqueResourceName(scope, { maxLength: 40 })}-${Stack.of(scope).region}`;
}

/** Returns the distribution's address, and points its custom domain at it if that has a hosted zone. */
export function addressOf(
  scope: Construct,
  distribution: IDistribution,
  domain: DomainProps | undefined,
  { ipv6 }: { readonly ipv6: boolean },
): string {
  if (domain?.hostedZone) {
    const target = RecordTarget.fromAlias(new CloudFrontTarget(distribution));
    const record = { zone: domain.hostedZone, recordName: `${domain.name}.`, target };
    new ARecord(scope, 'Alias', record);
    if (ipv6) new AaaaRecord(scope, 'Alias6', record);
  }
  return `https://${domain?.name ?? distribution.distributionDomainName}`;
}
