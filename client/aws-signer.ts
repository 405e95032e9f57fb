import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Sha256Node } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
import * as z from 'zod';
import { HeadraceError, invalidField } from '../shared/contract/errors.ts';
import { validate } from '../shared/contract/validate.ts';
import type { Signer } from './http/signing.ts';
import { functionOption } from './options.ts';
import { describe } from './thrown.ts';

interface AwsCredentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

type CredentialProvider = () => Promise<AwsCredentials>;

export interface AwsSignerOptions {
  /** The deployment's region. @default the one in an `execute-api` address, or else `AWS_REGION` */
  readonly region?: string | undefined;
  /** A profile of the shared AWS config. @default `AWS_PROFILE` */
  readonly profile?: string | undefined;
  /** As an AWS SDK client takes them. A provider is asked for every request. @default the AWS SDK's usual chain */
  readonly credentials?: AwsCredentials | CredentialProvider | undefined;
}

const signerOptions = z.strictObject({
  region: z
    .string()
    .regex(/^[a-z\d-]+$/, 'give a region, such as eu-west-1')
    .optional(),
  profile: z.string().min(1).optional(),
  credentials: z
    .union(
      [z.looseObject({ accessKeyId: z.string(), secretAccessKey: z.string() }), functionOption<CredentialProvider>()],
      'give accessKeyId and secretAccessKey, or a function that returns them',
    )
    .optional(),
});

const REGION_IN_HOST = /\.execute-api\.([a-z\d-]+)\.amazonaws\.com(\.cn)?$/;

/**
 * Signs requests with AWS credentials, for `connect`'s `signer`.
 *
 * @example
 * const queue = connect({ url: 'https://queue.example.com', signer: awsSigner({ region: 'eu-west-1' }) });
 */
export function awsSigner(options: AwsSignerOptions = {}): Signer {
  const { region, profile, credentials: given } = validate(signerOptions, options, 'options');
  const provider = typeof given === 'object' ? async () => given : (given ?? defaultProvider({ profile }));
  const credentials = failingAtFirstUse(provider);
  return async ({ method, url, body }) => {
    const { protocol, host, hostname, pathname: path, searchParams } = new URL(url);
    const signer = new SignatureV4({
      service: 'execute-api',
      region: region ?? regionOf(hostname),
      credentials,
      sha256: Sha256Node,
      applyChecksum: false,
    });
    // Other headers stay unsigned, since a proxy may change them.
    const query = Object.fromEntries(searchParams);
    const { headers } = await signer.sign({ method, protocol, hostname, path, query, headers: { host }, body });
    return headers;
  };
}

/** The headers of a call to Headrace's SQS endpoint, which accepts any region. */
export async function signSqsRequest(
  credentials: AwsCredentials,
  url: string,
  action: string,
  body: string,
): Promise<Record<string, string>> {
  const { protocol, host, hostname, pathname: path } = new URL(url);
  const headers = { host, 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': `AmazonSQS.${action}` };
  const signer = new SignatureV4({ service: 'sqs', region: 'us-east-1', credentials, sha256: Sha256Node });
  return (await signer.sign({ method: 'POST', protocol, hostname, path, headers, body })).headers;
}

function regionOf(hostname: string): string {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  const region = REGION_IN_HOST.exec(hostname)?.[1] ?? (AWS_REGION || AWS_DEFAULT_REGION);
  if (!region) throw invalidField('region', `${hostname} does not name its region; give it, or set AWS_REGION`);
  return region;
}

/** Having no credentials is a mistake to report at once. Failing to renew them is an outage to wait out. */
function failingAtFirstUse(provider: CredentialProvider): CredentialProvider {
  let hasWorked = false;
  return async () => {
    try {
      const credentials = await provider();
      hasWorked = true;
      return credentials;
    } catch (cause) {
      const code = hasWorked ? 'unavailable' : 'unauthenticated';
      throw new HeadraceError(code, `AWS credentials could not be loaded: ${describe(cause)}`, { cause });
    }
  };
}
