/*
 * What Headrace relies on in Cognito. docs/internals/aws.md explains the sources in brackets.
 *
 * - An ID token is signed with RS256 under a `kid`, and has the client as `aud`, `sub`, `exp` and `email_verified`. See
 *   access/id-tokens.ts. [amazon-cognito-user-pools-using-the-id-token]
 * - The token lists groups in `cognito:groups`. See construct/users.ts. [cognito-user-pools-user-groups]
 * - The `ORIGINAL` issuer is `https://cognito-idp.<region>.amazonaws.com/<pool>`, and serves OIDC discovery and the
 *   keys. See construct/users.ts, access/issuer-keys.ts. [API_IssuerConfigurationType†,
 *   amazon-cognito-user-pools-using-tokens-verifying-a-jwt]
 * - A federated user's address is unverified unless the provider's flag is mapped. With `keepOriginal`, a changed one
 *   counts once verified. See access/id-tokens.ts, construct/users.ts.
 *   [cognito-user-pools-specifying-attribute-mapping, user-pool-settings-email-phone-verification]
 * - The classic sign-in pages need no branding, and enrol in MFA only where it is required. See construct/users.ts.
 *   [managed-login-branding†, user-pool-settings-mfa-totp]
 * - An invitation lasts 7 days. See docs/guides/deploying.md#first-sign-in. [how-to-create-user-accounts]
 * - A domain prefix may not hold `aws`, `amazon` or `cognito`. See construct/users.ts.
 *   [cognito-user-pools-assign-domain-prefix]
 * - PKCE and refresh need no secret. Sign-out takes `client_id` and a registered `logout_uri`. See web/session/oidc.ts.
 *   [token-endpoint, logout-endpoint]
 * - A protected pool cannot be deleted. See docs/guides/deploying.md#teardown. [user-pool-settings-deletion-protection]
 */

import { Duration, Fn, Stack } from 'aws-cdk-lib';
import * as cognito from 'aws-cdk-lib/aws-cognito';
import { Construct } from 'constructs';
import type { Deployment } from '../../shared/model/deployment.ts';
import { removalPolicy } from './data.ts';
import { acknowledgeNagRules } from './nag-exceptions.ts';
import type { HeadraceProps } from './props.ts';

const ADMINS = 'admins';
const CLI_REDIRECT = 'http://localhost:4591/callback';

/** The Cognito user pool, which nobody joins uninvited. */
export class Users extends Construct {
  readonly pool: cognito.UserPool;
  /** The origins that a browser calls to sign in. */
  readonly origins: readonly string[];
  readonly #issuerOrigin: string;

  constructor(scope: Construct, id: string, props: HeadraceProps) {
    super(scope, id);
    const { stackId, region } = Stack.of(this);
    this.pool = new cognito.UserPool(this, 'Pool', {
      selfSignUpEnabled: false,
      signInAliases: { email: true },
      signInCaseSensitive: false,
      // Owners are named by address, so a new one counts only once it is verified.
      keepOriginal: { email: true },
      accountRecovery: cognito.AccountRecovery.EMAIL_ONLY,
      // Cognito's sign-in page enrols a second factor only where one is required.
      mfa: props.requireMfa ? cognito.Mfa.REQUIRED : cognito.Mfa.OPTIONAL,
      mfaSecondFactor: { otp: true, sms: false },
      passwordPolicy: {
        minLength: 12,
        requireDigits: true,
        requireLowercase: true,
        requireUppercase: true,
        requireSymbols: true,
      },
      userInvitation: {
        emailSubject: 'Your Headrace account',
        emailBody: `Sign in ${props.portal === false ? 'with "headrace login"' : 'to the Headrace portal'} as {username}, with the temporary password {####}`,
      },
      deletionProtection: props.stage !== 'dev',
      removalPolicy: removalPolicy(props),
    });
    // Of Cognito's two forms of issuer, the one that `signIn` tells the functions to expect.
    (this.pool.node.defaultChild as cognito.CfnUserPool).issuerConfiguration = { type: 'ORIGINAL' };
    // The prefix must be unique in the region, across accounts.
    const domainPrefix = `headrace-${this.node.addr.slice(2, 10)}-${Fn.select(2, Fn.split('/', stackId))}`;
    const domain = this.pool.addDomain('Domain', {
      cognitoDomain: { domainPrefix },
      // The newer pages serve no client until it is given a style.
      managedLoginVersion: cognito.ManagedLoginVersion.CLASSIC_HOSTED_UI,
    });
    this.#issuerOrigin = `https://cognito-idp.${region}.amazonaws.com`;
    this.origins = [this.#issuerOrigin, domain.baseUrl()];
    const admins = this.pool.addGroup('Admins', { groupName: ADMINS });
    if (props.adminEmail) this.#invite(props.adminEmail, admins);
    acknowledgeNagRules(this.pool, {
      COG2: 'Whether a second factor is required is left to the team, by requireMfa or its own issuer.',
      COG8: 'The Plus plan has no free users, and the pool is closed to self-sign-up.',
    });
  }

  /** Adds, in `scope`, the public client of the portal and the CLI. */
  signIn(scope: Construct, portalUrl: string | undefined): NonNullable<Deployment['oidc']> {
    const portal = portalUrl === undefined ? undefined : [`${portalUrl}/`];
    const client = new cognito.UserPoolClient(scope, 'SignIn', {
      userPool: this.pool,
      authFlows: { userSrp: true },
      preventUserExistenceErrors: true,
      idTokenValidity: Duration.hours(1),
      supportedIdentityProviders: [cognito.UserPoolClientIdentityProvider.COGNITO],
      oAuth: {
        flows: { authorizationCodeGrant: true },
        scopes: [cognito.OAuthScope.OPENID, cognito.OAuthScope.EMAIL, cognito.OAuthScope.PROFILE],
        callbackUrls: [...(portal ?? []), CLI_REDIRECT],
        logoutUrls: portal,
      },
    });
    const admin = { claim: 'cognito:groups', values: [ADMINS] };
    return { issuer: `${this.#issuerOrigin}/${this.pool.userPoolId}`, clientId: client.userPoolClientId, admin };
  }

  #invite(email: string, admins: cognito.UserPoolGroup): void {
    const { userPoolId } = this.pool;
    const user = new cognito.CfnUserPoolUser(this, 'FirstAdmin', {
      userPoolId,
      username: email,
      desiredDeliveryMediums: ['EMAIL'],
      userAttributes: [
        { name: 'email', value: email },
        { name: 'email_verified', value: 'true' },
      ],
    });
    new cognito.CfnUserPoolUserToGroupAttachment(this, 'FirstAdminMembership', {
      userPoolId,
      username: user.ref,
      groupName: admins.groupName,
    });
  }
}
